// Each request that was accepted gets exactly one callback.

#include "scenario.h"

static int awaited_answers;

void expect_answer(void* request) {
  ((uv_req_t*)request)->data = &awaited_answers;
  awaited_answers++;
}

void count_answer(void* request) {
  if (((uv_req_t*)request)->data != &awaited_answers) FAIL("a callback came that was not due");
  ((uv_req_t*)request)->data = NULL;
  awaited_answers--;
}

int unanswered(void) { return awaited_answers; }
