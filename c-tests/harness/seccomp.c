#include "seccomp.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>

void skip_without_seccomp(void) {
  SKIP_UNDER_EMULATOR("it has no seccomp filters");
  // A kernel with filters gets as far as reading the program.
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL) == 0 || errno != EFAULT)
    SKIP("the kernel has no seccomp filters");
}

static void filter(int number, int argument, uint32_t mask, uint32_t value, uint32_t action) {
  size_t low_half = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 4 : 0;
  size_t offset = offsetof(struct seccomp_data, args) + argument * sizeof(uint64_t) + low_half;
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 4),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset),
      BPF_STMT(BPF_ALU | BPF_AND | BPF_K, mask),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, action),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog program = {COUNT_OF(steps), steps};
  skip_without_seccomp();
  CHECK_OK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
  CHECK_OK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program));
}

void refuse_syscall_if(int number, int argument, uint32_t mask, uint32_t value, int error) {
  filter(number, argument, mask, value, SECCOMP_RET_ERRNO | error);
}

void refuse_syscall(int number, int error) { refuse_syscall_if(number, 0, 0, 0, error); }
void trap_syscall(int number) { filter(number, 0, 0, 0, SECCOMP_RET_TRAP); }
void kill_on_syscall(int number) { filter(number, 0, 0, 0, SECCOMP_RET_KILL_PROCESS); }

void kill_on_syscall_if(int number, int argument, uint32_t mask, uint32_t value) {
  filter(number, argument, mask, value, SECCOMP_RET_KILL_PROCESS);
}
