// Lookups. Every host is numeric or `localhost`, so no name server is asked.

#include "harness/test.h"

#define NUMERIC (NI_NUMERICHOST | NI_NUMERICSERV)

static const struct addrinfo numeric = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};

static void note_first(int status, struct addrinfo* list) {
  char ip[INET6_ADDRSTRLEN];
  CHECK_EQ(list == NULL, status != 0);
  if (list != NULL) {
    CHECK_OK(uv_ip_name(list->ai_addr, ip, sizeof ip));
    note("%s/%d", ip, ntohs(((struct sockaddr_in*)list->ai_addr)->sin_port));
  } else {
    note("%s", status_name(status));
  }
  uv_freeaddrinfo(list);
}

static void on_addresses(uv_getaddrinfo_t* request, int status, struct addrinfo* list) {
  CHECK(request->loop == loop && request->type == UV_GETADDRINFO);
  note_first(status, list);
  free_scrambled(request);
}

static void on_names(uv_getnameinfo_t* request, int status, const char* host, const char* service) {
  CHECK(request->loop == loop && request->type == UV_GETNAMEINFO);
  CHECK((host == NULL) == (status != 0) && (service == NULL) == (status != 0));
  status == 0 ? note("%s/%s", host, service) : note("%s", status_name(status));
  free_scrambled(request);
}

static void look_up(const char* host, const char* service, const struct addrinfo* hints) {
  uv_getaddrinfo_t request = {0};
  int status = uv_getaddrinfo(loop, &request, NULL, host, service, hints);
  note_first(status, request.addrinfo);
}

TEST(dns_getaddrinfo_copies_its_arguments_and_calls_back_later) {
  char host[] = "localhost", service[] = "8080";
  struct addrinfo hints = {.ai_family = AF_INET};
  CHECK_OK(uv_getaddrinfo(loop, NEW(uv_getaddrinfo_t), on_addresses, host, service, &hints));
  host[0] = service[0] = 0, hints.ai_family = -1;
  CHECK_NOTES("");
  AWAIT_NOTES("127.0.0.1/8080");
  CHECK_OK(uv_getaddrinfo(loop, NEW(uv_getaddrinfo_t), on_addresses, "1.2.3.4.5", NULL, &numeric));
  AWAIT_NOTES("EAI_NONAME");
}

TEST(dns_getaddrinfo_without_a_callback_blocks) {
  uv_getaddrinfo_t request;
  look_up("::1", "53", &numeric);
  look_up("127.0.0.1", NULL, NULL);
  look_up(NULL, "80", &(struct addrinfo){.ai_family = AF_INET, .ai_flags = AI_PASSIVE});
  CHECK_NOTES("::1/53 127.0.0.1/0 0.0.0.0/80");
  CHECK(!uv_loop_alive(loop));

  CHECK_OK(uv_getaddrinfo(NULL, &request, NULL, "127.0.0.1", NULL, &numeric));
  CHECK(request.addrinfo->ai_socktype == SOCK_STREAM && request.addrinfo->ai_next == NULL);
  uv_freeaddrinfo(request.addrinfo);
}

TEST(dns_getaddrinfo_translates_errors) {
  look_up("127.0.0.1", NULL, &(struct addrinfo){.ai_flags = -1});
  look_up("127.0.0.1", NULL, &(struct addrinfo){.ai_family = AF_UNIX});
  look_up("127.0.0.1", "80", &(struct addrinfo){.ai_socktype = SOCK_RAW});
  CHECK_NOTES("EAI_BADFLAGS EAI_FAMILY EAI_SERVICE");
  if (ON_MUSL) return;  // It never gives the next two
  look_up("127.0.0.1", NULL, &(struct addrinfo){.ai_socktype = 99});
  look_up("::1", NULL, &(struct addrinfo){.ai_family = AF_INET, .ai_flags = AI_NUMERICHOST});
  CHECK_NOTES("EAI_SOCKTYPE EAI_ADDRFAMILY");
}

TEST(dns_getaddrinfo_refuses_bad_arguments) {
  uv_getaddrinfo_t request;
  CHECK_EQ(uv_getaddrinfo(loop, &request, on_addresses, NULL, NULL, &numeric), UV_EINVAL);
  CHECK_EQ(uv_getaddrinfo(loop, NULL, on_addresses, "::1", NULL, &numeric), UV_EINVAL);
  CHECK_EQ(uv_getaddrinfo(NULL, &request, on_addresses, "::1", NULL, &numeric), UV_EINVAL);
  CHECK(!uv_loop_alive(loop));
}

TEST(dns_host_is_converted_to_ascii_and_never_cut_short) {
  look_up("127。0．0｡1", NULL, &numeric);
  look_up("", NULL, &numeric);
  look_up("\xff", NULL, &numeric);
  CHECK_NOTES("127.0.0.1/0 EINVAL EINVAL");

  char name[300] = {0};
  look_up(memset(name, 'a', 255), NULL, &numeric);
  look_up(memset(name, 'a', 256), NULL, &numeric);
  // Short enough as UTF-8, but not as Punycode.
  strcpy(name + 250, "ü");
  look_up(name, NULL, &numeric);
  CHECK_NOTES("EAI_NONAME EINVAL EINVAL");
}

TEST_DIFFERENCE(dns_host_with_broken_utf8_is_refused, "looks up some other name") {
  look_up("\xe2\x28\x28", NULL, &numeric);
  CHECK_NOTES("EINVAL");
}

TEST(dns_getaddrinfo_without_memory_leaves_nothing_behind) {
  uv_getaddrinfo_t request;
  int status = UV_ENOMEM;
  for (int successes = 0; status == UV_ENOMEM; successes++) {
    fail_allocations_after(successes);
    status = uv_getaddrinfo(loop, &request, NULL, "127.0.0.1", "80", &numeric);
    CHECK_EQ(restore_allocations() > 0, status == UV_ENOMEM);
  }
  note_first(status, request.addrinfo);
  CHECK_NOTES("127.0.0.1/80");
}

TEST(dns_getnameinfo_calls_back_later) {
  struct sockaddr_in address = loopback(8080);
  CHECK_OK(uv_getnameinfo(loop, NEW(uv_getnameinfo_t), on_names, (void*)&address, NUMERIC));
  address.sin_port = 0;
  AWAIT_NOTES("127.0.0.1/8080");
  CHECK_OK(uv_getnameinfo(loop, NEW(uv_getnameinfo_t), on_names, (void*)&address, -1));
  AWAIT_NOTES(ON_MUSL ? "EAI_NONAME" : "EAI_BADFLAGS");
}

TEST(dns_getnameinfo_without_a_callback_blocks) {
  uv_getnameinfo_t request;
  struct sockaddr_in6 address;
  CHECK_OK(uv_ip6_addr("::1", 53, &address));
  CHECK_OK(uv_getnameinfo(loop, &request, NULL, (void*)&address, NUMERIC));
  CHECK_STR(request.host, "::1");
  CHECK_STR(request.service, "53");

  address.sin6_family = AF_APPLETALK;
  CHECK_EQ(uv_getnameinfo(loop, &request, on_names, (void*)&address, NUMERIC), UV_EINVAL);
  CHECK_EQ(uv_getnameinfo(loop, &request, on_names, NULL, NUMERIC), UV_EINVAL);
  CHECK(!uv_loop_alive(loop));
}

static uv_sem_t release;

static void occupy(uv_work_t* work) { uv_sem_wait(&release); }

TEST(dns_queued_lookups_can_be_cancelled) {
  static uv_work_t work;
  uv_getaddrinfo_t* forward = NEW(uv_getaddrinfo_t);
  uv_getnameinfo_t* reverse = NEW(uv_getnameinfo_t);
  struct sockaddr_in address = loopback(80);
  CHECK_OK(setenv("UV_THREADPOOL_SIZE", "1", 1));
  CHECK_OK(uv_sem_init(&release, 0));
  CHECK_OK(uv_queue_work(loop, &work, occupy, NULL));
  CHECK_OK(uv_getaddrinfo(loop, forward, on_addresses, "127.0.0.1", "80", &numeric));
  CHECK_OK(uv_getnameinfo(loop, reverse, on_names, (void*)&address, NUMERIC));
  CHECK_OK(uv_cancel((uv_req_t*)forward));
  CHECK_OK(uv_cancel((uv_req_t*)reverse));
  AWAIT_NOTES("EAI_CANCELED EAI_CANCELED");
  uv_sem_post(&release);
  run_to_end();
}
