//! `execl` and its kin. Rust cannot define a variadic function, so each begins in assembly, which
//! stores the arguments that came in registers just below those that came on the stack.

use super::{Strings, Text, execv, execve, execvp};
use core::arch::naked_asm;
use core::ffi::c_int;

macro_rules! with_array {
    ($name:ident, $function:path) => {
        #[unsafe(no_mangle)]
        #[unsafe(naked)]
        pub unsafe extern "C" fn $name() {
            #[cfg(target_arch = "x86_64")]
            naked_asm!(
                "pop rax; push r9; push r8; push rcx; push rdx; push rsi; mov rsi, rsp; push rax",
                "call {}",
                "pop rcx; add rsp, 40; push rcx; ret",
                sym $function,
            );
            #[cfg(target_arch = "aarch64")]
            naked_asm!(
                "stp x30, x1, [sp, -64]!; stp x2, x3, [sp, 16]; stp x4, x5, [sp, 32]",
                "stp x6, x7, [sp, 48]; add x1, sp, 8",
                "bl {}",
                "ldr x30, [sp], 64; ret",
                sym $function,
            );
        }
    };
}

with_array!(execl, execv);
with_array!(execlp, execvp);
with_array!(execle, execve_from_list);

/// The environment follows the null that ends the arguments.
unsafe extern "C" fn execve_from_list(path: Text, list: Strings) -> c_int {
    // SAFETY: that is how `execle` is called.
    unsafe {
        let count = (0..).take_while(|&index| !(*list.add(index)).is_null()).count();
        execve(path, list, (*list.add(count + 1)).cast())
    }
}
