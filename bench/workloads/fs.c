// Asynchronous file calls, in a folder made under the current one.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support.h"

enum { MIB = 1 << 20 };

static size_t finish(uv_fs_t* request) {
  ssize_t result = request->result;
  if (result < 0) fail("file request of type %d: %s", request->fs_type, uv_strerror(result));
  uv_fs_req_cleanup(request);
  return result;
}

// The file that reads and writes walk through, a block at a time and round again.
static struct {
  int fd;
  size_t length, block, stride, next;
  bool uncached;
} file;

typedef struct {
  uv_fs_t request;
  uv_buf_t buffer;
  size_t offset;
} transfer_t;

static void open_walk(size_t block, size_t stride, size_t least_length) {
  enter_scratch();
  file.block = block;
  file.stride = stride;
  file.length = (least_length / stride + 1) * stride;
  file.fd = make_file("data", file.length);
}

static size_t next_offset(void) {
  size_t offset = file.next;
  file.next = offset + file.stride == file.length ? 0 : offset + file.stride;
  return offset;
}

static void evict_file(void) {
  OK(fdatasync(file.fd));
  CHECK(posix_fadvise(file.fd, 0, 0, POSIX_FADV_DONTNEED) == 0);
  void* page = mmap(NULL, 1, PROT_READ, MAP_SHARED, file.fd, 0);
  unsigned char cached;
  OK(mincore(page, 1, &cached));
  OK(munmap(page, 1));
  if (cached & 1) fail("the file stays in memory: run this in a folder that is on a disk");
}

static void on_block_read(uv_fs_t* request);

static void read_block(transfer_t* transfer) {
  if (file.uncached && file.next == 0) {
    meter_stop();
    evict_file();
    meter_start();
  }
  transfer->offset = next_offset();
  OK(uv_fs_read(uv_default_loop(), &transfer->request, file.fd, &transfer->buffer, 1,
                transfer->offset, on_block_read));
}

static void on_block_read(uv_fs_t* request) {
  transfer_t* transfer = (transfer_t*)request;
  CHECK(finish(request) == file.block);
  check_pattern(transfer->buffer.base, transfer->offset, file.block);
  if (meter_count(1)) read_block(transfer);
}

static void run_reads(size_t in_flight) {
  transfer_t* transfers = allocate(in_flight, sizeof *transfers);
  for (size_t i = 0; i < in_flight; i++)
    transfers[i].buffer = uv_buf_init(allocate(1, file.block), file.block);
  if (!file.uncached) meter_start();
  for (size_t i = 0; i < in_flight; i++) read_block(&transfers[i]);
  run_loop();
}

WORKLOAD(fs_read_cached, bytes) {
  open_walk(bytes, bytes, MIB);
  run_reads(1);
}

WORKLOAD(fs_read_many, count) {
  open_walk(4096, 4096, MIB);
  run_reads(count);
}

WORKLOAD(fs_read_large, bytes) {
  open_walk(bytes, bytes, 8 * MIB);
  run_reads(1);
}

// No two blocks share a page and the kernel reads no further, so each read goes to the disk.
WORKLOAD(fs_read_uncached, bytes) {
  size_t page = getpagesize();
  open_walk(bytes, (bytes + page - 1) / page * page, 4 * MIB);
  CHECK(posix_fadvise(file.fd, 0, 0, POSIX_FADV_RANDOM) == 0);
  file.uncached = true;
  run_reads(1);
}

static void on_block_written(uv_fs_t* request);

static void write_block(uv_fs_t* request) {
  size_t offset = next_offset();
  uv_buf_t block = pattern_at(offset, file.block);
  OK(uv_fs_write(uv_default_loop(), request, file.fd, &block, 1, offset, on_block_written));
}

static size_t bytes_written;

static void on_block_written(uv_fs_t* request) {
  CHECK(finish(request) == file.block);
  bytes_written += file.block;
  if (meter_count(1)) write_block(request);
}

WORKLOAD(fs_write, bytes) {
  open_walk(bytes, bytes, 4 * MIB);
  OK(ftruncate(file.fd, 0));
  uv_fs_t request;
  meter_start();
  write_block(&request);
  run_loop();

  char* block = allocate(1, bytes);
  for (size_t offset = 0; offset < bytes_written && offset < file.length; offset += bytes) {
    CHECK(pread(file.fd, block, bytes, offset) == (ssize_t)bytes);
    check_pattern(block, offset, bytes);
  }
}

// A whole file, read as Node.js reads one: open, fstat, read, close.
static struct {
  int fd;
  uv_buf_t contents;
} whole;

static void read_whole_file(uv_fs_t* request);

static void on_closed(uv_fs_t* request) {
  finish(request);
  if (meter_count(1)) read_whole_file(request);
}

static void on_contents(uv_fs_t* request) {
  CHECK(finish(request) == whole.contents.len);
  check_pattern(whole.contents.base, 0, whole.contents.len);
  whole.contents.base[0] ^= 1;  // The next read has to mend this.
  OK(uv_fs_close(uv_default_loop(), request, whole.fd, on_closed));
}

static void on_measured(uv_fs_t* request) {
  CHECK(request->statbuf.st_size == whole.contents.len);
  finish(request);
  OK(uv_fs_read(uv_default_loop(), request, whole.fd, &whole.contents, 1, -1, on_contents));
}

static void on_opened(uv_fs_t* request) {
  whole.fd = finish(request);
  OK(uv_fs_fstat(uv_default_loop(), request, whole.fd, on_measured));
}

static void read_whole_file(uv_fs_t* request) {
  OK(uv_fs_open(uv_default_loop(), request, "small", UV_FS_O_RDONLY, 0, on_opened));
}

WORKLOAD(fs_small_file, bytes) {
  enter_scratch();
  OK(close(make_file("small", bytes)));
  whole.contents = uv_buf_init(allocate(1, bytes), bytes);
  uv_fs_t request;
  meter_start();
  read_whole_file(&request);
  run_loop();
}

typedef struct {
  uv_fs_t request;
  char name[32];
  size_t length;
} entry_t;

// Lengths differ, so that the result for one file cannot pass for another's.
static entry_t* make_entries(size_t count) {
  enter_scratch();
  entry_t* entries = allocate(count, sizeof *entries);
  for (size_t i = 0; i < count; i++) {
    snprintf(entries[i].name, sizeof entries[i].name, "file-%zu", i);
    int fd = make_file(entries[i].name, 0);
    OK(ftruncate(fd, entries[i].length = i));
    OK(close(fd));
  }
  return entries;
}

static void on_stat(uv_fs_t* request) {
  entry_t* entry = (entry_t*)request;
  CHECK(request->statbuf.st_size == entry->length);
  finish(request);
  if (meter_count(1)) OK(uv_fs_stat(uv_default_loop(), request, entry->name, on_stat));
}

WORKLOAD(fs_stat, count) {
  entry_t* entries = make_entries(count);
  meter_start();
  for (size_t i = 0; i < count; i++)
    OK(uv_fs_stat(uv_default_loop(), &entries[i].request, entries[i].name, on_stat));
  run_loop();
}

static size_t entry_count;

static void on_scanned(uv_fs_t* request) {
  size_t found = 0;
  for (uv_dirent_t entry; uv_fs_scandir_next(request, &entry) == 0; found++)
    CHECK(entry.name[0] == 'f');
  CHECK(found == entry_count);
  finish(request);
  if (meter_count(1)) OK(uv_fs_scandir(uv_default_loop(), request, ".", 0, on_scanned));
}

WORKLOAD(fs_scandir, count) {
  make_entries(entry_count = count);
  uv_fs_t request;
  meter_start();
  OK(uv_fs_scandir(uv_default_loop(), &request, ".", 0, on_scanned));
  run_loop();
}
