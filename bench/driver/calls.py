"""The exports that no workload covers, as bench/workloads/call_*.c names them."""

from collections.abc import Iterator

from .case import Case

# Those whose input has a size: the usual size, a large one, and the unit.
SIZED = {
    (16, 65_536, "units"): """
        utf16_length_ascii utf16_length_mixed utf16_to_wtf8_ascii utf16_to_wtf8_mixed
        utf16_to_wtf8_allocated wtf8_length_ascii wtf8_length_mixed wtf8_to_utf16_ascii
        wtf8_to_utf16_mixed""",
    (30, 1000, "variables"): "os_environ os_getenv os_setenv",
    (16, 4096, "B"): "random",
    (64, 1 << 20, "B"): "fs_read fs_write_at fs_write_on fs_copyfile",
    (10, 2000, "entries"): "fs_scandir fs_readdir",
    (10, 10_000, "handles"): "walk",
}

UNSIZED = """
    ip4_addr ip6_addr ip4_name ip6_name inet_pton_invalid if_indextoname getaddrinfo getnameinfo
    err_name err_name_r strerror strerror_r translate_sys_error handle_type_name
    hrtime clock_gettime gettimeofday uptime loadavg free_memory total_memory constrained_memory
    available_memory available_parallelism resident_set_memory getrusage cpu_info
    interface_addresses os_homedir os_tmpdir os_gethostname os_uname os_getpriority os_get_passwd
    os_get_group cwd exepath guess_handle
    fs_stat fs_stat_missing fs_fstat fs_statfs fs_access fs_chmod fs_utime fs_readlink fs_realpath
    fs_rename fs_mkdir_rmdir fs_open_close
    mutex rwlock_read rwlock_write cond_signal sem key once thread_create
    update_time metrics_info unref_ref tcp_getpeername tcp_keepalive pipe
"""


def case(name: str, setting: str = "usual", size: int = 1, unit: str = "") -> Case:
    scale = f"{size:,} {unit}" if unit else ""
    return Case("calls", f"call_{name}", name, setting, size, scale, rounds=5, milliseconds=8)


def cases() -> Iterator[Case]:
    for (usual, large, unit), names in SIZED.items():
        for name in names.split():
            yield case(name, "usual", usual, unit)
            yield case(name, "large", large, unit)
    yield from map(case, UNSIZED.split())
