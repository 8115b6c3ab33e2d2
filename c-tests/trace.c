// UVRS_TRACE. Python's JSON parser reads the traces, so most of these tests need python3.

#include <glob.h>
#include <sys/resource.h>

#include "harness/switches.h"
#include "udp.h"

#define TEST_TRACE(name) TEST_DIFFERENCE(name, "has no UVRS_TRACE")

// A line for each event: its phase, its name and its arguments, all in ASCII.
static const char* events_in(const char* path) {
  write_file("list.py",
             "import json, sys\n"
             "for e in json.load(open(sys.argv[1], encoding='utf-8')):\n"
             "  assert e['ts'] > 0 and e['pid'] > 0 and e['tid'] > 0 and e.get('dur', 0) >= 0\n"
             "  print(e['ph'], e.get('name', '-'), *map(ascii, e.get('args', {}).values()))\n");
  char command[256];
  snprintf(command, sizeof command, "python3 list.py '%s' > events", path);
  int status = system(command);
  if (WEXITSTATUS(status) == 127) SKIP("needs python3");
  CHECK_OK(status);
  return read_file("events");
}

// The one file that matches.
static const char* events_matching(const char* pattern) {
  glob_t found;
  CHECK_OK(glob(pattern, 0, NULL, &found));
  CHECK_EQ(found.gl_pathc, 1);
  const char* events = events_in(found.gl_pathv[0]);
  globfree(&found);
  return events;
}

static void on_tick(uv_timer_t* timer) { note("tick"); }

static void tick(void) {
  static uv_timer_t timer;
  start_timer(&timer, NULL, on_tick, 0);
  run_to_end();
  close_now(&timer);
}

SCENE(ticking) { tick(); }

TEST_TRACE(trace_shows_phases_and_callbacks) {
  write_file("Trace.json", "an older and much longer file");
  CHECK_OK(truncate("Trace.json", 100000));
  CHECK_STR(run_with("UVRS_TRACE= Trace.json ", "ticking"), "");
  check_matches(events_in("Trace.json"),
                "X init *B on_tick '0x*' 'timer'\nE -\nX timers '0x*'\n*X poll *X closing *");
}

static void compute(uv_work_t* work) { note("computed"); }

static void computed(uv_work_t* work, int status) { note("%d", status); }

SCENE(working) {
  static uv_work_t work;
  CHECK_OK(uv_queue_work(loop, &work, compute, computed));
  run_to_end();
}

TEST_TRACE(trace_shows_pool_jobs_and_their_wait) {
  run_with("UVRS_TRACE=trace.json", "working");
  check_matches(events_in("trace.json"),
                "*b queued work\n*e queued work\n*B work *B compute '0x*' 'work'\n*B computed *");
}

static void clean_up(uv_fs_t* request) { uv_fs_req_cleanup(request); }

SCENE(filing) {
  uv_fs_t request;
  static char long_path[4000];
  memset(long_path, '\1', sizeof long_path - 1);
  int fd = uv_fs_open(NULL, &request, "a\"\n\xff", O_WRONLY | O_CREAT, 0644, NULL);
  CHECK_OK(uv_fs_write(loop, &request, close_later(fd), &(uv_buf_t){"12345", 5}, 1, 0, clean_up));
  run_to_end();
  CHECK_EQ(uv_fs_rename(NULL, &request, "absent", "new", NULL), UV_ENOENT);
  CHECK_EQ(uv_fs_link(NULL, &request, long_path, long_path, NULL), UV_ENAMETOOLONG);
}

TEST_TRACE(trace_names_file_requests_whatever_their_paths) {
  CHECK_STR(run_with("UVRS_TRACE=trace.json", "filing"), "");
  const char* events = events_in("trace.json");
  CHECK(strstr(events, "B open 'a\"\\n\\ufffd'\n") != NULL);
  check_matches(events,
                "*B write '/*/a\"*' [3-9]*E - 5 'OK'\n*B rename 'absent' 'new'\nE - 0 'ENOENT'\n"
                "B link '?x01*' '?x01*'\nE - 0 'ENAMETOOLONG'\n*");
}

SCENE(talking) {
  static uv_pipe_t pipe;
  int peer = open_pipe(&pipe, SOCK_STREAM, 0);
  CHECK(signal(SIGPIPE, SIG_IGN) != SIG_ERR);
  CHECK_OK(write_text(&pipe, "hello"));
  CHECK_STR(get(peer), "hello");
  put(peer, "bye");
  close(peer);
  start_reading(&pipe);
  run_to_end();
  CHECK_EQ(uv_try_write(STREAM(&pipe), &(uv_buf_t){"x", 1}, 1), UV_EPIPE);
}

TEST_TRACE(trace_gives_the_size_and_status_of_reads_and_writes) {
  run_with("UVRS_TRACE=trace.json", "talking");
  check_matches(
      events_in("trace.json"),
      "*i write '0x*' * 5 'OK'\n*i read * 3 'OK'\n*i read * 0 'EOF'\n*i write * 0 'EPIPE'\n*");
}

SCENE(sending_datagrams) {
  static uv_udp_t udp;
  static char too_long[70000];
  struct sockaddr_in peer;
  udp_socket(&peer);
  bind_udp(&udp, 0, 0);
  uv_buf_t* bufs[] = {&(uv_buf_t){"ab", 2}, &(uv_buf_t){"abc", 3}, &(uv_buf_t){too_long, 70000}};
  struct sockaddr* peers[] = {ADDRESS(&peer), ADDRESS(&peer), ADDRESS(&peer)};
  CHECK_EQ(try_send_text(&udp, "a", &peer), 1);
  CHECK_EQ(uv_udp_try_send2(&udp, 3, bufs, (unsigned[]){1, 1, 1}, peers, 0), 2);
  CHECK_OK(send_text(&udp, "abcd", &peer));
  AWAIT_NOTES("sent:ok");
}

TEST_TRACE(trace_shows_each_datagram_however_it_is_sent) {
  run_with("UVRS_TRACE=trace.json", "sending_datagrams");
  check_matches(events_in("trace.json"),
                "*i write * 1 'OK'\ni write * 2 'OK'\ni write * 3 'OK'\ni write * 0 'EMSGSIZE'\n"
                "*i write * 4 'OK'\n*");
}

static void kill_once_waiting(void* unused) {
  while (strstr(read_file("trace.json"), "\"wait\"") == NULL) usleep(1000);
  kill(getpid(), SIGKILL);
}

SCENE(hanging) {
  static uv_async_t async;
  uv_thread_t killer;
  CHECK_OK(uv_async_init(loop, &async, NULL));
  CHECK_OK(uv_thread_create(&killer, kill_once_waiting, NULL));
  run_to_end();
}

TEST_TRACE(trace_ends_with_the_wait_of_a_hung_program) {
  CHECK_EQ(WTERMSIG(status_with("UVRS_TRACE=trace.json", "hanging")), SIGKILL);
  check_matches(events_in("trace.json"), "*\nB wait -1 1 0\n");
}

static void work_on_little_stack(void* unused) {
  scene_filing();
  scene_talking();
}

SCENE(cramped) {
  uv_thread_t thread;
  uv_thread_options_t options = {UV_THREAD_HAS_STACK_SIZE, 32 * 1024};
  CHECK_OK(uv_thread_create_ex(&thread, &options, work_on_little_stack, NULL));
  CHECK_OK(uv_thread_join(&thread));
}

TEST_TRACE(trace_fits_a_small_stack) {
  SKIP_UNDER_SANITIZER("frames are larger");
  CHECK_STR(run_with("UVRS_TRACE=trace.json", "cramped"), "");
  check_matches(events_in("trace.json"), "*B link *i read *");
}

SCENE(spawning) {
  static uv_process_t child, absent;
  static char long_word[5000];
  memset(long_word, '\1', sizeof long_word - 1);
  char* args[] = {"true", "\"a\\b\"\n", "\xc3\xa9\xff", NULL};
  CHECK_OK(uv_spawn(loop, &child, &(uv_process_options_t){.file = "true", .args = args}));
  uv_process_options_t options = {.file = "./absent", .args = (char*[]){"", long_word, NULL}};
  CHECK_EQ(uv_spawn(loop, &absent, &options), UV_ENOENT);
  run_to_end();
}

TEST_TRACE(trace_shows_spawns_whatever_their_text) {
  run_with("UVRS_TRACE=trace.json", "spawning");
  const char* events = events_in("trace.json");
  CHECK(strstr(events, "X spawn 'true \"a\\\\b\"\\n \\xe9\\ufffd' ") != NULL);
  check_matches(events, "*X spawn './absent ?x01*' 'ENOENT'\n*");
}

static void die(uv_idle_t* idle) {
  static int calls;
  if (++calls == 200) raise(SIGKILL);
}

SCENE(dying) {
  static uv_idle_t idle;
  CHECK_OK(uv_idle_init(loop, &idle));
  CHECK_OK(uv_idle_start(&idle, die));
  run_to_end();
}

TEST_TRACE(trace_survives_sigkill) {
  CHECK_EQ(WTERMSIG(status_with("UVRS_TRACE=trace.json", "dying")), SIGKILL);
  check_matches(events_in("trace.json"), "*E -\n*B die '0x*' 'idle'\n");
}

static void tick_in_child(void) {
  CHECK_OK(uv_loop_fork(loop));
  tick();
}

SCENE(forking) {
  run_turns(1);
  CHECK_OK(run_in_fork(tick_in_child));
}

SCENE(starting_another) {
  run_turns(1);
  CHECK_OK(status_with("UVRS_TRACE=trace.json", "ticking"));
}

static void check_child_has_own_file(const char* scene) {
  run_with("UVRS_TRACE=trace.json", scene);
  CHECK(strstr(events_in("trace.json"), "on_tick") == NULL);
  check_matches(events_matching("trace.[1-9]*.json"), "*B on_tick *");
}

TEST_TRACE(trace_of_a_fork_is_its_own) { check_child_has_own_file("forking"); }

TEST_TRACE(trace_of_a_child_is_its_own) { check_child_has_own_file("starting_another"); }

TEST_TRACE(trace_makes_no_files_beside_a_device) {
  CHECK_OK(symlink("/dev/null", "null"));
  CHECK_STR(run_with("UVRS_TRACE=null", "forking"), "");
  glob_t found;
  CHECK_EQ(glob("null?*", 0, NULL, &found), GLOB_NOMATCH);
  globfree(&found);
}

TEST_TRACE(trace_path_takes_the_pid) {
  run_with("UVRS_TRACE=a%pb", "ticking");
  check_matches(events_matching("a[1-9]*b"), "X init *B on_tick *");
}

SCENE(wandering) {
  run_turns(1);
  CHECK_OK(mkdir("elsewhere", 0755));
  CHECK_OK(chdir("elsewhere"));
  for (int fd = 100; fd < 2000; fd++) close(fd);
  tick();
}

TEST_TRACE(trace_survives_chdir_and_the_closing_of_its_descriptor) {
  run_with("UVRS_TRACE=trace.json", "wandering");
  check_matches(events_in("trace.json"), "*X poll *B on_tick *");
}

SCENE(running_out_of_room) {
  CHECK(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
  CHECK_OK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){10000, 10000}));
  run_turns(1000);
}

TEST_TRACE(trace_that_cannot_be_written_gets_one_line) {
  check_matches(run_with("UVRS_TRACE=absent/trace.json", "ticking"),
                "uvrs: UVRS_TRACE cannot write /*/absent/trace.json: no such file or directory\n");
  const char* output = run_with("UVRS_TRACE=trace.json", "running_out_of_room");
  check_matches(output, "uvrs: UVRS_TRACE cannot write *");
  CHECK_STR(strchr(output, '\n'), "\n");
  check_matches(events_in("trace.json"), "*X poll *");
}
