// UVRS_FAULT_KINDS=delays. These tests look at what happens first, and never at how long it takes.

#include "faults.h"

enum { ROUNDS = 40 };

static int finished, finished_before[ROUNDS];

static void count_request(uv_fs_t* request) {
  CHECK_OK(request->result);
  finished_before[(intptr_t)request->data] = finished++;
  uv_fs_req_cleanup(request);
}

static void make_folders(void) {
  static uv_fs_t requests[ROUNDS];
  for (intptr_t i = 0; i < ROUNDS; i++) {
    char name[8];
    snprintf(name, sizeof name, "%d", (int)i);
    requests[i].data = (void*)i;
    CHECK_OK(uv_fs_mkdir(loop, &requests[i], name, 0755, count_request));
  }
  run_to_end();
  CHECK_EQ(finished, ROUNDS);
}

static int count_overtaken(void) {
  int overtaken = 0;
  for (int i = 0; i < ROUNDS; i++) overtaken += finished_before[i] > i;
  return overtaken;
}

FAULTY("delays", faults_let_later_file_requests_overtake_a_delayed_one) {
  make_folders();
  CHECK(count_overtaken() > 0);
}

FAULTY("delays", faults_delay_a_pool_of_one_in_order) {
  CHECK_OK(setenv("UV_THREADPOOL_SIZE", "1", 1));
  make_folders();
  CHECK_EQ(count_overtaken(), 0);
}

static void do_nothing(uv_work_t* work) {}

static void count_work(uv_work_t* work, int status) {
  finished_before[(intptr_t)work->data] = finished++;
}

FAULTY("delays", faults_delay_work_as_well) {
  static uv_work_t works[ROUNDS];
  for (intptr_t i = 0; i < ROUNDS; i++) {
    works[i].data = (void*)i;
    CHECK_OK(uv_queue_work(loop, &works[i], do_nothing, count_work));
  }
  run_to_end();
  CHECK(count_overtaken() > 0);
}

static char received[2 * ROUNDS + 1];
static int merged_reads;

static void collect(uv_stream_t* stream, ssize_t count, const uv_buf_t* buffer) {
  if (count > 0) strncat(received, buffer->base, count);
  merged_reads += count > 1;
}

SCENE(merging) {
  static uv_tcp_t tcp;
  int peer = close_later(open_tcp(&tcp));
  CHECK_OK(setsockopt(peer, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)));
  CHECK_OK(uv_read_start(STREAM(&tcp), give_buffer, collect));
  char sent[sizeof received] = "";
  for (int round = 0; round < ROUNDS; round++) {
    sent[round] = 'A' + round;
    put(peer, sent + round);
    uv_run(loop, UV_RUN_ONCE);
    uv_run(loop, UV_RUN_NOWAIT);
    if (strlen(received) < strlen(sent)) printf("late ");
  }
  RUN_UNTIL(strlen(received) == ROUNDS);
  CHECK_STR(received, sent);
}

TEST_FAULTS(faults_leave_a_ready_stream_unread_by_default_and_lose_nothing) {
  check_matches(run_with("UVRS_FAULTS=1", "merging"), "late *");
  CHECK_OK(setenv("UVRS_FAULT_KINDS", "reads,writes,order", 1));
  CHECK_STR(run_with("UVRS_FAULTS=1", "merging"), "");
}

FAULTY("delays", faults_merge_messages) {
  scene_merging();
  CHECK(merged_reads > 0);
}

static void write_letter(uv_timer_t* timer) {
  CHECK_OK(write_text(timer->data, "x"));
  if (merged_reads > 0 || strlen(received) >= ROUNDS) uv_stop(loop);
}

FAULTY("delays", faults_merge_what_a_timer_writes_to_a_local_stream_of_its_own_loop) {
  static uv_pipe_t near, far;
  static uv_timer_t timer;
  CHECK_OK(uv_pipe_init(loop, &far, 0));
  CHECK_OK(uv_pipe_open(&far, open_pipe(&near, SOCK_STREAM, 0)));
  CHECK_OK(uv_read_start(STREAM(&far), give_buffer, collect));
  CHECK_OK(uv_timer_init(loop, &timer));
  timer.data = &near;
  CHECK_OK(uv_timer_start(&timer, write_letter, 15, 15));
  uv_run(loop, UV_RUN_DEFAULT);
  CHECK(merged_reads > 0);
}

// What is in a pipe or a local socket cannot be on its way.
FAULTY("delays,reads,order", faults_read_a_local_stream_in_the_next_single_iteration) {
  static uv_pipe_t local, fifo;
  uv_file ends[2];
  CHECK_OK(uv_pipe(ends, 0, 0));
  CHECK_OK(uv_pipe_init(loop, &fifo, 0));
  CHECK_OK(uv_pipe_open(&fifo, ends[0]));
  int peers[] = {close_later(open_pipe(&local, SOCK_STREAM, 0)), close_later(ends[1])};
  CHECK_OK(uv_read_start(STREAM(&local), give_buffer, collect));
  CHECK_OK(uv_read_start(STREAM(&fifo), give_buffer, collect));
  for (int round = 0; round < 2 * ROUNDS; round++) {
    received[0] = '\0';
    put(peers[round % 2], "bye");
    uv_run(loop, UV_RUN_NOWAIT);
    CHECK_STR(received, "bye");
  }
}

static void stop_loop(uv_signal_t* signal, int signum) { uv_stop(loop); }

FAULTY("delays,reads,order", faults_read_a_local_stream_ahead_of_a_later_signal) {
  static uv_signal_t signal;
  static uv_pipe_t local;
  int peer = close_later(open_pipe(&local, SOCK_STREAM, 0));
  CHECK_OK(uv_signal_init(loop, &signal));
  CHECK_OK(uv_signal_start(&signal, stop_loop, SIGUSR1));
  CHECK_OK(uv_read_start(STREAM(&local), give_buffer, collect));
  for (int round = 0; round < ROUNDS; round++) {
    received[0] = '\0';
    put(peer, "bye");
    CHECK_OK(raise(SIGUSR1));
    uv_run(loop, UV_RUN_DEFAULT);
    CHECK_STR(received, "bye");
  }
}

static void check_output_came(uv_process_t* child, int64_t status, int signum) {
  CHECK_STR(received, "x\n");
}

FAULTY("delays", faults_keep_the_output_of_a_child_ahead_of_its_exit) {
  for (int round = 0; round < 15; round++) {
    uv_pipe_t output;
    uv_process_t child;
    received[0] = '\0';
    CHECK_OK(uv_pipe_init(loop, &output, 0));
    uv_stdio_container_t stdio[2] = {
        [1] = {UV_CREATE_PIPE | UV_WRITABLE_PIPE, {.stream = STREAM(&output)}}};
    uv_process_options_t options = {.exit_cb = check_output_came,
                                    .file = "echo",
                                    .args = (char*[]){"echo", "x", NULL},
                                    .stdio_count = 2,
                                    .stdio = stdio};
    CHECK_OK(uv_spawn(loop, &child, &options));
    CHECK_OK(uv_read_start(STREAM(&output), give_buffer, collect));
    run_to_end();
    close_now(&output);
    close_now(&child);
  }
}
