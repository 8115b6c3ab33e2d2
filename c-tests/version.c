// The version that the library reports.

#include "harness/test.h"

TEST(version_agrees_with_the_header) {
  CHECK_EQ(UV_VERSION_HEX, 0x013401);
  CHECK_EQ(UV_VERSION_MAJOR << 16 | UV_VERSION_MINOR << 8 | UV_VERSION_PATCH, UV_VERSION_HEX);
  CHECK_EQ(uv_version(), UV_VERSION_HEX);
  CHECK_STR(uv_version_string(), "1.52.1");
}
