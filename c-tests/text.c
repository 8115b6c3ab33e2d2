// UTF-16 and WTF-8.

#include "harness/test.h"

// A character of each length, then a low and a high surrogate that pair with nothing.
static const uint16_t UNITS[] = {'a', 0xe9, 0x20ac, 0xdbff, 0xdfff, 0xdc00, 0xd800, 0};
static const char BYTES[] = "a\xc3\xa9\xe2\x82\xac\xf4\x8f\xbf\xbf\xed\xb0\x80\xed\xa0\x80";

TEST(text_is_measured) {
  size_t length = 0;
  CHECK_EQ(uv_utf16_length_as_wtf8(UNITS, -1), strlen(BYTES));
  CHECK_EQ(uv_utf16_length_as_wtf8(UNITS, COUNT_OF(UNITS)), sizeof BYTES);
  CHECK_EQ(uv_utf16_length_as_wtf8(UNITS, 4), 1 + 2 + 3 + 3);
  CHECK_EQ(uv_utf16_length_as_wtf8(NULL, 0), 0);
  CHECK_OK(uv_utf16_to_wtf8(UNITS, -1, NULL, &length));
  CHECK_EQ(length, strlen(BYTES));
  CHECK_EQ(uv_wtf8_length_as_utf16(BYTES), COUNT_OF(UNITS));
  CHECK_EQ(uv_wtf8_length_as_utf16(""), 1);
}

TEST(text_becomes_utf16) {
  uint16_t* units = new_scrambled(sizeof UNITS);
  uv_wtf8_to_utf16(BYTES, units, COUNT_OF(UNITS));
  CHECK_OK(memcmp(units, UNITS, sizeof UNITS));
  free(units);
}

static void convert_into_new_memory(void) {
  char* bytes = NULL;
  size_t length;
  CHECK_OK(uv_utf16_to_wtf8(UNITS, -1, &bytes, &length));
  CHECK_STR(bytes, BYTES);
  CHECK_EQ(length, strlen(BYTES));
  bytes = NULL;
  fail_allocations_after(0);
  CHECK_EQ(uv_utf16_to_wtf8(UNITS, -1, &bytes, NULL), UV_ENOMEM);
}

// In a fork, because the harness cannot see the caller free the result.
TEST(text_becomes_wtf8_in_new_memory) { CHECK_OK(run_in_fork(convert_into_new_memory)); }

static void check_every_room(const uint16_t* units, const char* expected) {
  for (size_t room = 0, whole = strlen(expected); room <= whole + 1; room++) {
    char* bytes = new_scrambled(room + 1);
    size_t length = room;
    CHECK_EQ(uv_utf16_to_wtf8(units, -1, &bytes, &length), room < whole ? UV_ENOBUFS : 0);
    CHECK_EQ(length, whole);
    CHECK_EQ(strlen(bytes), MIN(room, whole));
    CHECK_OK(memcmp(bytes, expected, strlen(bytes)));
    free(bytes);
  }
}

TEST(text_is_cut_to_the_room_given) { check_every_room(UNITS, BYTES); }

TEST_DIFFERENCE(text_cut_in_its_first_character_has_a_true_length, "counts the cut part twice") {
  check_every_room(UNITS + 2, BYTES + 3);
}

TEST(text_that_is_not_wtf8_has_no_length) {
  const char* broken[] = {"\x80", "\xc0\xaf", "\xc3", "\xe2\x82x", "\xf4\x90\x80\x80", "\xff"};
  for (size_t i = 0; i < COUNT_OF(broken); i++) CHECK_EQ(uv_wtf8_length_as_utf16(broken[i]), -1);
}

TEST_DIFFERENCE(text_must_use_the_shortest_spelling, "decodes a disguised '/' or NUL") {
  CHECK_EQ(uv_wtf8_length_as_utf16("\xe0\x80\xaf"), -1);
  CHECK_EQ(uv_wtf8_length_as_utf16("\xf0\x80\x80\x80"), -1);
}

TEST_DIFFERENCE(text_stays_within_bounds, "reads and writes past the end, or aborts") {
  uint16_t units[] = {1, 1, 1, 1};
  uv_wtf8_to_utf16("abcdef", units, 0);
  CHECK_EQ(units[0], 1);
  uv_wtf8_to_utf16("abcdef", units, 3);
  CHECK_OK(memcmp(units, (uint16_t[]){'a', 'b', 0, 1}, sizeof units));
  uv_wtf8_to_utf16("x\xe2", units, 4);
  CHECK_OK(memcmp(units, (uint16_t[]){'x', 0xfffd, 0, 1}, sizeof units));
}
