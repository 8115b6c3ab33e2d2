// Generated from the library's source by `make headers`.

layouts! {
    Async as "uv_async_t" { base.data, base.r#loop, base.r#type, base.close_cb, base.flags }
    GetAddrInfo as "uv_getaddrinfo_t" { base.data, base.r#type, r#loop, addrinfo, retcode }
    GetNameInfo as "uv_getnameinfo_t" { base.data, base.r#type, r#loop, flags, host, service, retcode }
    Dirent as "uv_dirent_t" { name, r#type }
    Dir as "uv_dir_t" { dirents, nentries, reserved }
    FsEvent as "uv_fs_event_t" { base.data, base.r#loop, base.r#type, base.close_cb, base.flags }
    FsPoll as "uv_fs_poll_t" { base.data, base.r#loop, base.r#type, base.close_cb, base.flags }
    FsRequest as "uv_fs_t" { base.data, base.r#type, fs_type, r#loop, cb, result, ptr, path, statbuf, new_path, bufs }
    InterfaceAddress as "uv_interface_address_t" { name, phys_addr, is_internal, address, address.address4, address.address6, netmask, netmask.netmask4, netmask.netmask6 }
    Random as "uv_random_t" { base.data, base.r#type, r#loop }
    Timespec64 as "uv_timespec64_t" { tv_sec, tv_nsec }
    Timeval as "uv_timeval_t" { tv_sec, tv_usec }
    Timeval64 as "uv_timeval64_t" { tv_sec, tv_usec }
    ResourceUsage as "uv_rusage_t" { ru_utime, ru_stime, ru_maxrss, ru_ixrss, ru_idrss, ru_isrss, ru_minflt, ru_majflt, ru_nswap, ru_inblock, ru_oublock, ru_msgsnd, ru_msgrcv, ru_nsignals, ru_nvcsw, ru_nivcsw }
    CpuTimes as "struct uv_cpu_times_s" { user, nice, sys, idle, irq }
    CpuInfo as "uv_cpu_info_t" { model, speed, cpu_times }
    Passwd as "uv_passwd_t" { username, uid, gid, shell, homedir }
    Group as "uv_group_t" { groupname, gid, members }
    SystemName as "uv_utsname_t" { sysname, release, version, machine }
    EnvItem as "uv_env_item_t" { name, value }
    SharedLibrary as "uv_lib_t" { handle, errmsg }
    Idle as "uv_idle_t" { base.data, base.r#loop, base.r#type, base.close_cb, base.flags }
    Prepare as "uv_prepare_t" { base.data, base.r#loop, base.r#type, base.close_cb, base.flags }
    Check as "uv_check_t" { base.data, base.r#loop, base.r#type, base.close_cb, base.flags }
    Poll as "uv_poll_t" { base.data, base.r#loop, base.r#type, base.close_cb, base.flags, poll_cb, io_watcher }
    Work as "uv_work_t" { base.data, base.r#type, r#loop, work_cb, after_work_cb }
    Process as "uv_process_t" { base.data, base.r#loop, base.r#type, base.close_cb, base.flags, exit_cb, pid }
    ProcessOptions as "uv_process_options_t" { exit_cb, file, args, env, cwd, flags, stdio_count, stdio, uid, gid }
    StdioContainer as "uv_stdio_container_t" { flags, data, data.stream, data.fd }
    Buf as "uv_buf_t" {  }
    Loop as "uv_loop_t" { data, active_handles, active_reqs, active_reqs.count, stop_flag, timer_counter, time }
    Handle as "uv_handle_t" { data, r#loop, r#type, close_cb, flags }
    Metrics as "uv_metrics_t" { loop_count, events, events_waiting, reserved }
    Request as "uv_req_t" { data, r#type }
    Watcher as "uv__io_t" { fd }
    Signal as "uv_signal_t" { base.data, base.r#loop, base.r#type, base.close_cb, base.flags, signal_cb, signum }
    Connect as "uv_connect_t" { base.data, base.r#type, cb, handle }
    Stream as "uv_stream_t" { base.data, base.r#loop, base.r#type, base.close_cb, base.flags, write_queue_size, alloc_cb, read_cb, io_watcher }
    Pipe as "uv_pipe_t" { base.base.data, base.base.r#loop, base.base.r#type, base.base.close_cb, base.base.flags, base.write_queue_size, base.alloc_cb, base.read_cb, base.io_watcher, ipc, pipe_fname }
    Shutdown as "uv_shutdown_t" { base.data, base.r#type, handle, cb }
    Tcp as "uv_tcp_t" { base.base.data, base.base.r#loop, base.base.r#type, base.base.close_cb, base.base.flags, base.write_queue_size, base.alloc_cb, base.read_cb, base.io_watcher }
    Tty as "uv_tty_t" { base.base.data, base.base.r#loop, base.base.r#type, base.base.close_cb, base.base.flags, base.write_queue_size, base.alloc_cb, base.read_cb, base.io_watcher }
    Write as "uv_write_t" { base.data, base.r#type, cb, send_handle, handle }
    Timespec as "uv_timespec_t" { tv_sec, tv_nsec }
    Stat as "uv_stat_t" { st_dev, st_mode, st_nlink, st_uid, st_gid, st_rdev, st_ino, st_size, st_blksize, st_blocks, st_flags, st_gen, st_atim, st_mtim, st_ctim, st_birthtim }
    StatFs as "uv_statfs_t" { f_type, f_bsize, f_blocks, f_bfree, f_bavail, f_files, f_ffree, f_frsize, f_spare }
    ThreadOptions as "uv_thread_options_t" { flags, stack_size }
    Timer as "uv_timer_t" { base.data, base.r#loop, base.r#type, base.close_cb, base.flags, timeout }
    Udp as "uv_udp_t" { base.data, base.r#loop, base.r#type, base.close_cb, base.flags, send_queue_size, send_queue_count, alloc_cb, recv_cb, io_watcher }
    UdpSend as "uv_udp_send_t" { base.data, base.r#type, handle, cb }
}
