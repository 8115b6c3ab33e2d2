// UVRS_FAULTS: reads, writes, order, and the seed.

#include "faults.h"

#include <poll.h>

enum { ROUNDS = 200 };

static const char message[] = "the quick brown fox";
static const size_t message_size = sizeof message - 1;

static uv_pipe_t near;
static int peer;

static void connect_peer(int socket_type) { peer = close_later(open_pipe(&near, socket_type, 0)); }

static int try_text(const char* text) {
  return uv_try_write(STREAM(&near), &(uv_buf_t){(char*)text, strlen(text)}, 1);
}

// Reads

static char received[sizeof message];
static size_t received_size;
static int empty_reads, short_reads;

static void collect(uv_stream_t* stream, ssize_t count, const uv_buf_t* buffer) {
  CHECK(count >= 0 && received_size + count <= message_size);
  memcpy(received + received_size, buffer->base, count);
  received_size += count;
  empty_reads += count == 0;
  short_reads += count > 0 && received_size < message_size;
}

// However it is cut up, all that is waiting arrives in one iteration.
static void receive_messages(void* stream, int from) {
  CHECK_OK(uv_read_start(stream, give_buffer, collect));
  for (int round = 0; round < ROUNDS; round++) {
    received_size = 0;
    put(from, message);
    uv_run(loop, UV_RUN_ONCE);
    CHECK_EQ(received_size, message_size);
    CHECK_STR(received, message);
  }
}

FAULTY("reads", faults_make_reads_short_or_empty_and_lose_nothing) {
  static uv_tcp_t tcp;
  receive_messages(&tcp, close_later(open_tcp(&tcp)));
  CHECK(short_reads > 0 && empty_reads > 0);
}

FAULTY("reads", faults_leave_reads_of_a_message_socket_whole) {
  connect_peer(SOCK_SEQPACKET);
  receive_messages(&near, peer);
  CHECK_EQ(short_reads + empty_reads, 0);
}

static void stop_at_once(uv_stream_t* stream, ssize_t count, const uv_buf_t* buffer) {
  note("read");
  uv_read_stop(stream);
}

FAULTY("reads", faults_make_no_read_after_a_stop) {
  connect_peer(SOCK_STREAM);
  for (int round = 0; round < ROUNDS; round++) {
    put(peer, message);
    CHECK_OK(uv_read_start(STREAM(&near), give_buffer, stop_at_once));
    uv_run(loop, UV_RUN_ONCE);
    CHECK_NOTES("read");
  }
}

FAULTY("reads", faults_lose_no_passed_handle) {
  static uv_pipe_t far;
  static uv_tcp_t passed;
  CHECK_OK(uv_pipe_init(loop, &far, 1));
  CHECK_OK(uv_pipe_open(&far, open_pipe(&near, SOCK_STREAM, 1)));
  CHECK_OK(uv_read_start(STREAM(&far), give_buffer, collect));
  bind_loopback(&passed);
  for (int round = 1; round <= 50; round++) {
    received_size = 0;
    CHECK_OK(write_with_handle(&near, message, &passed));
    AWAIT_NOTES("write:ok");
    RUN_UNTIL(received_size == message_size);
    CHECK_EQ(uv_pipe_pending_count(&far), round);
  }
  CHECK(short_reads > 0);
}

// Writes

static int refused_writes, partial_writes;

// Whatever uv_try_write says that it sent is what arrives.
static void try_messages(void) {
  for (int round = 0; round < ROUNDS; round++) {
    int count = try_text(message);
    if (count == UV_EAGAIN) {
      refused_writes++;
      continue;
    }
    CHECK(count > 0);
    const char* arrived = get(peer);
    CHECK_EQ(strlen(arrived), count);
    CHECK_EQ(memcmp(arrived, message, count), 0);
    partial_writes += (size_t)count < message_size;
  }
}

FAULTY("writes", faults_make_try_writes_partial_or_refused) {
  connect_peer(SOCK_STREAM);
  try_messages();
  CHECK(partial_writes > 0 && refused_writes > 0);
}

FAULTY("writes", faults_keep_a_small_write_to_a_pipe_atomic) {
  uv_file ends[2];
  CHECK_OK(uv_pipe(ends, 0, 0));
  CHECK_OK(uv_pipe_init(loop, &near, 0));
  CHECK_OK(uv_pipe_open(&near, ends[1]));
  peer = close_later(ends[0]);
  try_messages();
  CHECK(partial_writes == 0 && refused_writes > 0);
}

// Returns how many callbacks came later than the next iteration. Only a write whose bytes are
// still queued may be that late.
static int write_messages(void) {
  int late = 0;
  for (int round = 0; round < ROUNDS; round++) {
    CHECK_OK(write_text(&near, message));
    while (uv_run(loop, UV_RUN_NOWAIT) != 0) {
      CHECK_EQ(near.write_queue_size, message_size);
      late++;
    }
    CHECK_NOTES("write:ok");
    CHECK_STR(get(peer), message);
  }
  return late;
}

// As much as the smallest of the kernel's buffers holds.
static void write_a_page(int reader) {
  static char page[4096];
  static uv_write_t request;
  CHECK_OK(uv_write(&request, STREAM(&near), &(uv_buf_t){page, sizeof page}, 1, NULL));
  run_to_end();
  discard(reader, sizeof page);
}

FAULTY("writes", faults_delay_the_callback_of_a_write_only_with_its_bytes) {
  connect_peer(SOCK_STREAM);
  write_a_page(peer);
  CHECK(write_messages() > 0);
}

static void note_reply(uv_stream_t* stream, ssize_t count, const uv_buf_t* buffer) {
  note("reply");
}

FAULTY("writes", faults_send_a_request_at_once_and_call_it_back_before_its_reply) {
  connect_peer(SOCK_STREAM);
  CHECK_OK(uv_read_start(STREAM(&near), give_buffer, note_reply));
  for (int round = 0; round < 4096 / (int)message_size + ROUNDS; round++) {
    CHECK_OK(write_text(&near, message));
    CHECK_EQ(near.write_queue_size, 0);
    put(peer, get(peer));
    AWAIT_NOTES("write:ok reply");
  }
}

// Node.js writes in this way, and closes at once when it refuses a request.
FAULTY("writes", faults_lose_no_short_writes_to_a_close_that_does_not_wait) {
  for (int round = 0; round < ROUNDS; round++) {
    int fd = open_pipe(&near, SOCK_STREAM, 0);
    for (int i = 0; i < 3; i++) {
      int count = try_text("ab");
      if (count != 2) CHECK_OK(write_text(&near, count == 1 ? "b" : "ab"));
    }
    close_now(&near);
    CHECK_STR(get(fd), "ababab");
    take_notes();
    close(fd);
  }
}

FAULTY("writes", faults_let_a_shutdown_await_a_held_write_and_a_close_cancel_it) {
  int held = 0;
  for (int round = 0; round < ROUNDS; round++) {
    int fd = open_pipe(&near, SOCK_STREAM, 0);
    write_a_page(fd);
    CHECK_OK(write_text(&near, "a"));
    bool is_held = near.write_queue_size > 0;
    held += is_held;
    if (round % 2 == 0) {
      CHECK_OK(shut_down(&near));
      AWAIT_NOTES("write:ok shutdown:ok");
      close_now(&near);
      CHECK_STR(get(fd), "a");
    } else {
      close_now(&near);
      CHECK_NOTES(is_held ? "write:ECANCELED" : "write:ok");
      CHECK_STR(get(fd), is_held ? "" : "a");
    }
    close(fd);
  }
  CHECK(held > 0);
}

static void check_writes_are_undisturbed(void) {
  write_a_page(peer);
  try_messages();
  CHECK_EQ(partial_writes + refused_writes + write_messages(), 0);
}

FAULTY("writes", faults_spare_writes_to_a_blocking_stream) {
  connect_peer(SOCK_STREAM);
  CHECK_OK(uv_stream_set_blocking(STREAM(&near), 1));
  check_writes_are_undisturbed();
}

FAULTY("writes", faults_spare_writes_to_a_message_socket) {
  connect_peer(SOCK_SEQPACKET);
  check_writes_are_undisturbed();
}

FAULTY("writes", faults_spare_writes_to_standard_output) {
  uv_os_sock_t ends[2];
  CHECK_OK(uv_socketpair(SOCK_STREAM, 0, ends, 0, 0));
  CHECK_EQ(dup2(close_later(ends[0]), STDOUT_FILENO), STDOUT_FILENO);
  CHECK_OK(uv_pipe_init(loop, &near, 0));
  CHECK_OK(uv_pipe_open(&near, STDOUT_FILENO));
  peer = close_later(ends[1]);
  check_writes_are_undisturbed();
}

// Order

static char* names[] = {"a", "b", "c", "d", "e", "f"};

static void note_poll(uv_poll_t* poll, int status, int events) { note("%s", name_of(poll)); }

static void poll_what_is_always_ready(void) {
  static uv_poll_t polls[COUNT_OF(names)];
  for (size_t i = 0; i < COUNT_OF(polls); i++) {
    polls[i].data = names[i];
    CHECK_OK(uv_poll_init(loop, &polls[i], close_later(socket(AF_UNIX, SOCK_DGRAM, 0))));
    CHECK_OK(uv_poll_start(&polls[i], UV_WRITABLE, note_poll));
  }
}

// Returns whether the notes are out of order. Each name must be there once.
static bool are_notes_shuffled(void) {
  static const char in_order[] = "a b c d e f";
  const char* notes = take_notes();
  CHECK_EQ(strlen(notes), strlen(in_order));
  for (size_t i = 0; i < COUNT_OF(names); i++) CHECK(strstr(notes, names[i]) != NULL);
  return strcmp(notes, in_order) != 0;
}

FAULTY("order", faults_shuffle_ready_descriptors) {
  int shuffled = 0;
  poll_what_is_always_ready();
  for (int round = 0; round < ROUNDS; round++) {
    uv_run(loop, UV_RUN_NOWAIT);
    shuffled += are_notes_shuffled();
  }
  CHECK(shuffled > ROUNDS / 2);
}

static void do_nothing(uv_work_t* work) {}
static void note_job(uv_work_t* work, int status) { note("%s", (char*)work->data); }

static int count_shuffled_rounds_of_jobs(void) {
  int shuffled = 0;
  uv_work_t jobs[COUNT_OF(names)];
  for (int round = 0; round < 50; round++) {
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
      jobs[i].data = names[i];
      CHECK_OK(uv_queue_work(loop, &jobs[i], do_nothing, note_job));
    }
    run_to_end();
    shuffled += are_notes_shuffled();
  }
  return shuffled;
}

FAULTY("order", faults_shuffle_pool_jobs) {
  CHECK_OK(setenv("UV_THREADPOOL_SIZE", "2", 1));
  CHECK(count_shuffled_rounds_of_jobs() > 10);
}

FAULTY("order", faults_keep_the_order_of_a_pool_of_one) {
  CHECK_OK(setenv("UV_THREADPOOL_SIZE", "1", 1));
  CHECK_EQ(count_shuffled_rounds_of_jobs(), 0);
}

static uv_sem_t gate;

static void wait_at_gate(uv_work_t* work) { uv_sem_wait(&gate); }
static void open_gate(uv_work_t* work, int status) { uv_sem_post(&gate); }

static void run_job_that_awaits_a_callback(void (*run)(void)) {
  uv_work_t blocked = {.data = "blocked"}, opener;
  CHECK_OK(uv_sem_init(&gate, 0));
  CHECK_OK(uv_queue_work(loop, &blocked, wait_at_gate, note_job));
  CHECK_OK(uv_queue_work(loop, &opener, do_nothing, open_gate));
  run();
  CHECK_NOTES("blocked");
  uv_sem_destroy(&gate);
}

static void run_without_waiting(void) {
  while (uv_run(loop, UV_RUN_NOWAIT)) usleep(1000);
}

static void run_embedded(void) {
  struct pollfd backend = {uv_backend_fd(loop), POLLIN, 0};
  while (uv_run(loop, UV_RUN_NOWAIT)) CHECK(poll(&backend, 1, uv_backend_timeout(loop)) >= 0);
}

FAULTY("order", faults_do_not_wait_for_ever_for_a_blocked_job) {
  run_job_that_awaits_a_callback(run_to_end);
  run_job_that_awaits_a_callback(run_without_waiting);
  run_job_that_awaits_a_callback(run_embedded);
}

// Kinds

FAULTY(" Order ,DELAYS", faults_of_other_kinds_stay_off) {
  connect_peer(SOCK_STREAM);
  check_writes_are_undisturbed();
}

TEST_FAULTS(faults_name_a_list_of_kinds_that_makes_no_sense) {
  check_matches(run_with("UVRS_FAULT_KINDS=reads,delay", "faults_of_other_kinds_stay_off"),
                "uvrs: ignoring UVRS_FAULT_KINDS, which takes a list of reads, *");
}

// Seeds

static uv_fs_t stats[26];

// Each goes twice, so that new jobs mix with those that are under way.
static void print_stat(uv_fs_t* request) {
  putchar('a' + (request - stats));
  uv_fs_req_cleanup(request);
  if (request->data == NULL) CHECK_OK(uv_fs_stat(loop, request, ".", print_stat));
  request->data = request;
}

SCENE(print_job_order) {
  for (size_t i = 0; i < COUNT_OF(stats); i++)
    CHECK_OK(uv_fs_stat(loop, &stats[i], ".", print_stat));
  run_to_end();
}

SCENE(print_seed_of_child) {
  CHECK_OK(system("echo child: $UVRS_FAULTS"));
  char** command = role_command("print_no_seed", NULL);
  execvp(command[0], command);
}

ROLE(print_no_seed) { return 0; }

TEST_FAULTS(faults_pass_a_random_seed_on_to_children) {
  const char* output = run_with("UVRS_FAULTS=random", "print_seed_of_child");
  char expected[96];
  long seed = atol(output + strlen("uvrs: UVRS_FAULTS="));
  snprintf(expected, sizeof expected, "uvrs: UVRS_FAULTS=%ld\nchild: %ld\n", seed, seed);
  CHECK_STR(output, expected);
}

SCENE(print_choices) {
  connect_peer(SOCK_STREAM);
  start_reading(&near);
  poll_what_is_always_ready();
  for (int round = 0; round < 20; round++) {
    put(peer, message);
    note("%d", try_text(message));
    CHECK_OK(write_text(&near, message));
    run_turns(2);
    puts(take_notes());
  }
}

static bool repeats(const char* earlier, const char* setting, const char* scene) {
  char* kept = strdup(earlier);
  bool is_same = strcmp(run_with(setting, scene), kept) == 0;
  free(kept);
  return is_same;
}

TEST_FAULTS(faults_fix_the_order_of_pool_callbacks) {
  int same = 0;
  for (int run = 0; run < 3; run++)
    same +=
        repeats(run_with("UVRS_FAULTS=3", "print_job_order"), "UVRS_FAULTS=3", "print_job_order");
  CHECK(same >= 2);  // A thread that gets no core for a quarter of a second is not waited for.
  CHECK(!repeats(run_with("UVRS_FAULTS=3", "print_job_order"), "UVRS_FAULTS=4", "print_job_order"));
}

TEST_FAULTS(faults_follow_the_seed) {
  CHECK_OK(
      setenv("UVRS_FAULT_KINDS", "reads,writes,order", 1));  // The scene does not await delays.
  CHECK(repeats(run_with("UVRS_FAULTS=7", "print_choices"), "UVRS_FAULTS=7", "print_choices"));
  CHECK(!repeats(run_with("UVRS_FAULTS=7", "print_choices"), "UVRS_FAULTS=8", "print_choices"));
}

SCENE(print_choices_after_a_timer) {
  static uv_timer_t timer;
  CHECK_OK(uv_timer_init(loop, &timer));
  uv_close((uv_handle_t*)&timer, NULL);
  scene_print_choices();
}

TEST_FAULTS(faults_of_a_stream_do_not_depend_on_other_kinds_of_handle) {
  CHECK_OK(setenv("UVRS_FAULT_KINDS", "reads,writes,order", 1));
  const char* plain = run_with("UVRS_FAULTS=7", "print_choices");
  CHECK(repeats(plain, "UVRS_FAULTS=7", "print_choices_after_a_timer"));
}

TEST_FAULTS(faults_print_a_random_seed_that_repeats_the_run) {
  char setting[64];
  int length;
  CHECK_OK(setenv("UVRS_FAULT_KINDS", "reads,writes,order", 1));
  const char* output = run_with("UVRS_FAULTS=random", "print_choices");
  CHECK_EQ(sscanf(output, "uvrs: %63s %n", setting, &length), 1);
  CHECK(repeats(output + length, setting, "print_choices"));
}
