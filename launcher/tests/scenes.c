// Small programs for test_clock.py. Usage: scenes NAME [ARGUMENT]...

#include <assert.h>
#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <semaphore.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

#define IS(name) (strcmp(arguments[0], name) == 0)

enum { HOUR = 3600 * 1000, A_WHILE = 50, FUTEX_WAIT = 0, FUTEX_WAIT_BITSET = 9 };

static char** arguments;
static uv_timer_t timer;

static int64_t millis(clockid_t clock) {
  struct timespec now;
  assert(clock_gettime(clock, &now) == 0);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static struct timespec to_timespec(int64_t time) {
  return (struct timespec){time / 1000, time % 1000 * 1000000};
}

static void stop(uv_timer_t* due) { uv_stop(due->loop); }

static void run_for(uint64_t duration) {
  assert(uv_timer_start(&timer, stop, duration, 0) == 0);
  uv_run(timer.loop, UV_RUN_DEFAULT);
}

// Waits for `length` milliseconds in the way that the first argument names.
static void wait_for(int length) {
  struct timespec span = to_timespec(length);
  struct timespec wall = to_timespec(millis(CLOCK_REALTIME) + length + 1);
  struct timespec steady = to_timespec(millis(CLOCK_MONOTONIC) + length + 1);
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
  int word = 0;
  sigset_t all, one;
  sem_t semaphore;
  sigfillset(&all);
  sigemptyset(&one);
  sigaddset(&one, SIGUSR1);
  sem_init(&semaphore, 0, 0);
  pthread_sigmask(SIG_BLOCK, &all, NULL);
  pthread_mutex_lock(&mutex);

  if (IS("cond")) {
    assert(pthread_cond_timedwait(&condition, &mutex, &wall) == ETIMEDOUT);
  } else if (IS("uv_cond")) {
    assert(uv_cond_init(&condition) == 0);
    assert(uv_cond_timedwait(&condition, &mutex, length * 1000000ull) == UV_ETIMEDOUT);
  } else if (IS("mutex")) {
    assert(pthread_mutex_timedlock(&mutex, &wall) == ETIMEDOUT);
  } else if (IS("semaphore")) {
    assert(sem_timedwait(&semaphore, &wall) == -1 && errno == ETIMEDOUT);
  } else if (IS("clock_nanosleep")) {
    assert(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &steady, NULL) == 0);
  } else if (IS("futex_until")) {
    assert(syscall(SYS_futex, &word, FUTEX_WAIT_BITSET, 0, &steady, NULL, ~0) == -1);
    assert(errno == ETIMEDOUT);
  } else if (IS("futex")) {
    assert(syscall(SYS_futex, &word, FUTEX_WAIT, 0, &span) == -1 && errno == ETIMEDOUT);
  } else if (IS("nanosleep")) {
    assert(nanosleep(&span, NULL) == 0);
  } else if (IS("usleep")) {
    assert(usleep(length * 1000u) == 0);
  } else if (IS("poll")) {
    assert(poll(NULL, 0, length) == 0);
  } else if (IS("ppoll")) {
    assert(ppoll(NULL, 0, &span, &all) == 0);
  } else if (IS("select")) {
    struct timeval limit = {span.tv_sec, span.tv_nsec / 1000};
    assert(select(0, NULL, NULL, NULL, &limit) == 0 && !timerisset(&limit));
  } else if (IS("epoll")) {
    assert(epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, length) == 0);
  } else if (IS("sigtimedwait")) {
    assert(sigtimedwait(&one, NULL, &span) == -1 && errno == EAGAIN);
  } else if (IS("timerfd")) {
    int fd = timerfd_create(CLOCK_MONOTONIC, 0);
    struct itimerspec setting = {.it_value = steady};
    assert(timerfd_settime(fd, TFD_TIMER_ABSTIME, &setting, NULL) == 0);
    assert(read(fd, &(uint64_t){0}, 8) == 8);
  } else {
    timer_t id;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1};
    assert(IS("timer") && timer_create(CLOCK_REALTIME, &event, &id) == 0);
    assert(timer_settime(id, TIMER_ABSTIME, &(struct itimerspec){.it_value = wall}, NULL) == 0);
    assert(sigwaitinfo(&one, NULL) == SIGUSR1);
  }
}

static void* wait_in_full(void* length) {
  int64_t start = millis(CLOCK_MONOTONIC);
  wait_for((intptr_t)length);
  assert(millis(CLOCK_MONOTONIC) - start >= (intptr_t)length);
  return NULL;
}

static pthread_t start_waiting(intptr_t length) {
  pthread_t thread;
  assert(pthread_create(&thread, NULL, wait_in_full, (void*)length) == 0);
  return thread;
}

static void wait_across_a_skip(void) {
  pthread_t thread = start_waiting(HOUR + A_WHILE);
  run_for(HOUR);
  assert(pthread_join(thread, NULL) == 0);
}

static void wait_after_a_skip(void) {
  run_for(HOUR);
  wait_in_full((void*)A_WHILE);
}

static void cancel_a_wait(void) {
  void* result;
  pthread_t thread = start_waiting(2 * HOUR);
  run_for(HOUR);
  assert(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
  assert(result == PTHREAD_CANCELED);
  run_for(2 * HOUR);
}

// Prints by how many hours each clock has moved.
static void read_clocks(void) {
  int64_t before[7], after[7];
  for (int64_t* times = before; times != NULL; times = times == before ? after : NULL) {
    struct timeval now;
    gettimeofday(&now, NULL);
    int64_t readings[] = {
        uv_hrtime() / 1000000,          millis(CLOCK_MONOTONIC), millis(CLOCK_REALTIME),
        millis(CLOCK_BOOTTIME),         now.tv_sec * 1000,       time(NULL) * 1000,
        millis(CLOCK_THREAD_CPUTIME_ID)};
    memcpy(times, readings, sizeof readings);
    run_for(HOUR);
  }
  for (int i = 0; i < 7; i++) printf("%d ", (int)((after[i] - before[i] + HOUR / 2) / HOUR));
}

static int64_t modified(const char* path) {
  uv_fs_t request;
  struct stat status;
  assert(uv_fs_stat(NULL, &request, path, NULL) == 0 && stat(path, &status) == 0);
  assert(request.statbuf.st_mtim.tv_sec == status.st_mtime);
  return status.st_mtime * 1000;
}

// Prints the age in hours of files that were made an hour apart, and of one dated by hand.
static void date_files(void) {
  uv_fs_t request;
  double start = time(NULL);
  const char* names[] = {"a", "b", "c", "d"};
  for (int i = 0; i < 4; i++) {
    assert(close(creat(names[i], 0600)) == 0);
    if (i < 2) run_for(HOUR);
  }
  double real = millis(CLOCK_REALTIME) / 1000.0 - 2 * HOUR / 1000 - 0.005;
  assert(uv_fs_utime(NULL, &request, "d", real, real, NULL) == 0 && real > start - 60);
  for (int i = 0; i < 4; i++) {
    printf("%d ", (int)((millis(CLOCK_REALTIME) - modified(names[i]) + HOUR / 2) / HOUR));
  }
}

static void say_alarm(int number) { _exit(write(STDOUT_FILENO, "alarm", 5) != 5); }

static void set_an_alarm(void) {
  signal(SIGALRM, say_alarm);
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = A_WHILE * 1000}, NULL);
  run_for(HOUR);
}

// After a skip, runs the second argument in a shell with an empty environment.
static void start_afresh(void) {
  char *words[] = {"sh", "-c", arguments[1], NULL}, *none[] = {NULL};
  pid_t child;
  run_for(HOUR);
  clearenv();
  if (IS("execve")) execve("/bin/sh", words, none);
  if (IS("execvp")) execvp("sh", words);
  // With more arguments than there are registers.
  if (IS("execle")) execle("/bin/sh", "sh", "-c", words[2], "", "", "", "", "", "", NULL, none);
  if (IS("execlp") && execl("/missing", "", NULL) == -1) execlp("sh", "sh", "-c", words[2], NULL);
  if (IS("system")) exit(system(words[2]) != 0);
  assert(IS("posix_spawn") && posix_spawn(&child, "/bin/sh", NULL, NULL, words, none) == 0);
  wait(NULL);
}

static void say_answer(uv_poll_t* poll, int status, int events) { exit(printf("answer") < 0); }

static void await_answer(int from) {
  static uv_poll_t poll;
  assert(uv_poll_init(timer.loop, &poll, from) == 0);
  assert(uv_poll_start(&poll, UV_READABLE, say_answer) == 0);
  run_for(HOUR);
  printf("timeout");
}

// Writes to the first descriptor, and waits for an answer on the second.
static void ask_descriptors(void) {
  assert(write(atoi(arguments[0]), "?", 1) == 1);
  await_answer(atoi(arguments[1]));
}

// From an unconnected socket, asks that port, or with 0 a silent socket of its own.
static void ask_by_datagram(void) {
  struct sockaddr_in address;
  socklen_t length = sizeof address;
  int ours = socket(AF_INET, SOCK_DGRAM, 0), silent = socket(AF_INET, SOCK_DGRAM, 0);
  assert(uv_ip4_addr("127.0.0.1", atoi(arguments[0]), &address) == 0);
  if (address.sin_port == 0) {
    assert(bind(silent, (struct sockaddr*)&address, length) == 0);
    assert(getsockname(silent, (struct sockaddr*)&address, &length) == 0);
  }
  assert(sendto(ours, "?", 1, 0, (struct sockaddr*)&address, length) == 1);
  await_answer(ours);
}

static int ticks;

static void tick(uv_timer_t* due) { ticks++; }
static void say_ticks(uv_signal_t* handle, int number) { exit(printf("%d", ticks) < 0); }

static void serve_idly(void) {
  static uv_tcp_t server;
  static uv_signal_t term;
  struct sockaddr_in address;
  assert(uv_ip4_addr("127.0.0.1", 0, &address) == 0 && uv_tcp_init(timer.loop, &server) == 0);
  assert(uv_tcp_bind(&server, (struct sockaddr*)&address, 0) == 0);
  assert(uv_listen((uv_stream_t*)&server, 1, (uv_connection_cb)abort) == 0);
  assert(uv_signal_init(timer.loop, &term) == 0 && uv_signal_start(&term, say_ticks, SIGTERM) == 0);
  assert(uv_timer_start(&timer, tick, HOUR, HOUR) == 0);
  assert(write(STDOUT_FILENO, "ready\n", 6) == 6);
  uv_run(timer.loop, UV_RUN_DEFAULT);
}

static void sleep_and_say(void) {
  run_for(atoi(arguments[0]));
  printf("%s ", arguments[1]);
}

static void end_main_thread(void) {
  run_for(HOUR);
  printf("flushed");
  pthread_exit(NULL);
}

// The child goes on when its input ends.
static void become_a_daemon(void) {
  if (fork() != 0) return;
  assert(getchar() == EOF && uv_loop_fork(timer.loop) == 0);
  run_for(HOUR);
  printf("done");
}

int main(int count, char** words) {
#define SCENE(name) \
  { #name, name }
  const struct {
    const char* name;
    void (*play)(void);
  } scenes[] = {SCENE(wait_across_a_skip), SCENE(wait_after_a_skip), SCENE(cancel_a_wait),
                SCENE(read_clocks),        SCENE(date_files),        SCENE(set_an_alarm),
                SCENE(start_afresh),       SCENE(ask_descriptors),   SCENE(serve_idly),
                SCENE(sleep_and_say),      SCENE(end_main_thread),   SCENE(become_a_daemon),
                SCENE(ask_by_datagram)};
  arguments = words + 2;
  assert(uv_timer_init(uv_default_loop(), &timer) == 0);
  for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++) {
    if (strcmp(words[1], scenes[i].name) == 0) return scenes[i].play(), 0;
  }
  abort();
}
