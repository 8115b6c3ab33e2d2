// Prints the file that holds the library's code, found on the thread pool.

#include <dlfcn.h>
#include <uv.h>

#include <filesystem>
#include <iostream>

int main() {
  static Dl_info library;
  uv_work_t job;
  uv_queue_work(
      uv_default_loop(), &job, [](uv_work_t*) { dladdr(uv_version_string(), &library); },
      [](uv_work_t*, int) {
        std::cout << std::filesystem::canonical(library.dli_fname).string() << '\n';
      });
  return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
