// Generated from the library's source by `make headers`.

layouts! {
    Async as "uv_async_t" {
        base.data as "data",
        base.r#loop as "loop",
        base.r#type as "type",
        base.close_cb as "close_cb",
        base.flags as "flags",
    }
    GetAddrInfo as "uv_getaddrinfo_t" {
        base.data as "data",
        base.r#type as "type",
        r#loop as "loop",
        addrinfo as "addrinfo",
        retcode as "retcode",
    }
    GetNameInfo as "uv_getnameinfo_t" {
        base.data as "data",
        base.r#type as "type",
        r#loop as "loop",
        flags as "flags",
        host as "host",
        service as "service",
        retcode as "retcode",
    }
    Dirent as "uv_dirent_t" {
        name as "name",
        r#type as "type",
    }
    Dir as "uv_dir_t" {
        dirents as "dirents",
        nentries as "nentries",
        reserved as "reserved",
    }
    FsEvent as "uv_fs_event_t" {
        base.data as "data",
        base.r#loop as "loop",
        base.r#type as "type",
        base.close_cb as "close_cb",
        base.flags as "flags",
    }
    FsPoll as "uv_fs_poll_t" {
        base.data as "data",
        base.r#loop as "loop",
        base.r#type as "type",
        base.close_cb as "close_cb",
        base.flags as "flags",
    }
    FsRequest as "uv_fs_t" {
        base.data as "data",
        base.r#type as "type",
        fs_type as "fs_type",
        r#loop as "loop",
        cb as "cb",
        result as "result",
        ptr as "ptr",
        path as "path",
        statbuf as "statbuf",
        new_path as "new_path",
        bufs as "bufs",
    }
    InterfaceAddress as "uv_interface_address_t" {
        name as "name",
        phys_addr as "phys_addr",
        is_internal as "is_internal",
        address as "address",
        address.address4 as "address.address4",
        address.address6 as "address.address6",
        netmask as "netmask",
        netmask.netmask4 as "netmask.netmask4",
        netmask.netmask6 as "netmask.netmask6",
    }
    Random as "uv_random_t" {
        base.data as "data",
        base.r#type as "type",
        r#loop as "loop",
    }
    Timespec64 as "uv_timespec64_t" {
        tv_sec as "tv_sec",
        tv_nsec as "tv_nsec",
    }
    Timeval as "uv_timeval_t" {
        tv_sec as "tv_sec",
        tv_usec as "tv_usec",
    }
    Timeval64 as "uv_timeval64_t" {
        tv_sec as "tv_sec",
        tv_usec as "tv_usec",
    }
    ResourceUsage as "uv_rusage_t" {
        ru_utime as "ru_utime",
        ru_stime as "ru_stime",
        ru_maxrss as "ru_maxrss",
        ru_ixrss as "ru_ixrss",
        ru_idrss as "ru_idrss",
        ru_isrss as "ru_isrss",
        ru_minflt as "ru_minflt",
        ru_majflt as "ru_majflt",
        ru_nswap as "ru_nswap",
        ru_inblock as "ru_inblock",
        ru_oublock as "ru_oublock",
        ru_msgsnd as "ru_msgsnd",
        ru_msgrcv as "ru_msgrcv",
        ru_nsignals as "ru_nsignals",
        ru_nvcsw as "ru_nvcsw",
        ru_nivcsw as "ru_nivcsw",
    }
    CpuTimes as "struct uv_cpu_times_s" {
        user as "user",
        nice as "nice",
        sys as "sys",
        idle as "idle",
        irq as "irq",
    }
    CpuInfo as "uv_cpu_info_t" {
        model as "model",
        speed as "speed",
        cpu_times as "cpu_times",
    }
    Passwd as "uv_passwd_t" {
        username as "username",
        uid as "uid",
        gid as "gid",
        shell as "shell",
        homedir as "homedir",
    }
    Group as "uv_group_t" {
        groupname as "groupname",
        gid as "gid",
        members as "members",
    }
    SystemName as "uv_utsname_t" {
        sysname as "sysname",
        release as "release",
        version as "version",
        machine as "machine",
    }
    EnvItem as "uv_env_item_t" {
        name as "name",
        value as "value",
    }
    SharedLibrary as "uv_lib_t" {
        handle as "handle",
        errmsg as "errmsg",
    }
    Idle as "uv_idle_t" {
        base.data as "data",
        base.r#loop as "loop",
        base.r#type as "type",
        base.close_cb as "close_cb",
        base.flags as "flags",
    }
    Prepare as "uv_prepare_t" {
        base.data as "data",
        base.r#loop as "loop",
        base.r#type as "type",
        base.close_cb as "close_cb",
        base.flags as "flags",
    }
    Check as "uv_check_t" {
        base.data as "data",
        base.r#loop as "loop",
        base.r#type as "type",
        base.close_cb as "close_cb",
        base.flags as "flags",
    }
    Poll as "uv_poll_t" {
        base.data as "data",
        base.r#loop as "loop",
        base.r#type as "type",
        base.close_cb as "close_cb",
        base.flags as "flags",
        poll_cb as "poll_cb",
        io_watcher as "io_watcher",
    }
    Work as "uv_work_t" {
        base.data as "data",
        base.r#type as "type",
        r#loop as "loop",
        work_cb as "work_cb",
        after_work_cb as "after_work_cb",
    }
    Process as "uv_process_t" {
        base.data as "data",
        base.r#loop as "loop",
        base.r#type as "type",
        base.close_cb as "close_cb",
        base.flags as "flags",
        exit_cb as "exit_cb",
        pid as "pid",
    }
    ProcessOptions as "uv_process_options_t" {
        exit_cb as "exit_cb",
        file as "file",
        args as "args",
        env as "env",
        cwd as "cwd",
        flags as "flags",
        stdio_count as "stdio_count",
        stdio as "stdio",
        uid as "uid",
        gid as "gid",
    }
    StdioContainer as "uv_stdio_container_t" {
        flags as "flags",
        data as "data",
        data.stream as "data.stream",
        data.fd as "data.fd",
    }
    Buf as "uv_buf_t" {
    }
    Loop as "uv_loop_t" {
        data as "data",
        active_handles as "active_handles",
        active_reqs as "active_reqs",
        active_reqs.count as "active_reqs.count",
        stop_flag as "stop_flag",
        timer_counter as "timer_counter",
        time as "time",
    }
    Handle as "uv_handle_t" {
        data as "data",
        r#loop as "loop",
        r#type as "type",
        close_cb as "close_cb",
        flags as "flags",
    }
    Metrics as "uv_metrics_t" {
        loop_count as "loop_count",
        events as "events",
        events_waiting as "events_waiting",
        reserved as "reserved",
    }
    Request as "uv_req_t" {
        data as "data",
        r#type as "type",
    }
    Watcher as "uv__io_t" {
        fd as "fd",
    }
    Signal as "uv_signal_t" {
        base.data as "data",
        base.r#loop as "loop",
        base.r#type as "type",
        base.close_cb as "close_cb",
        base.flags as "flags",
        signal_cb as "signal_cb",
        signum as "signum",
    }
    Connect as "uv_connect_t" {
        base.data as "data",
        base.r#type as "type",
        cb as "cb",
        handle as "handle",
    }
    Stream as "uv_stream_t" {
        base.data as "data",
        base.r#loop as "loop",
        base.r#type as "type",
        base.close_cb as "close_cb",
        base.flags as "flags",
        write_queue_size as "write_queue_size",
        alloc_cb as "alloc_cb",
        read_cb as "read_cb",
        io_watcher as "io_watcher",
    }
    Pipe as "uv_pipe_t" {
        base.base.data as "data",
        base.base.r#loop as "loop",
        base.base.r#type as "type",
        base.base.close_cb as "close_cb",
        base.base.flags as "flags",
        base.write_queue_size as "write_queue_size",
        base.alloc_cb as "alloc_cb",
        base.read_cb as "read_cb",
        base.io_watcher as "io_watcher",
        ipc as "ipc",
        pipe_fname as "pipe_fname",
    }
    Shutdown as "uv_shutdown_t" {
        base.data as "data",
        base.r#type as "type",
        handle as "handle",
        cb as "cb",
    }
    Tcp as "uv_tcp_t" {
        base.base.data as "data",
        base.base.r#loop as "loop",
        base.base.r#type as "type",
        base.base.close_cb as "close_cb",
        base.base.flags as "flags",
        base.write_queue_size as "write_queue_size",
        base.alloc_cb as "alloc_cb",
        base.read_cb as "read_cb",
        base.io_watcher as "io_watcher",
    }
    Tty as "uv_tty_t" {
        base.base.data as "data",
        base.base.r#loop as "loop",
        base.base.r#type as "type",
        base.base.close_cb as "close_cb",
        base.base.flags as "flags",
        base.write_queue_size as "write_queue_size",
        base.alloc_cb as "alloc_cb",
        base.read_cb as "read_cb",
        base.io_watcher as "io_watcher",
    }
    Write as "uv_write_t" {
        base.data as "data",
        base.r#type as "type",
        cb as "cb",
        send_handle as "send_handle",
        handle as "handle",
    }
    Timespec as "uv_timespec_t" {
        tv_sec as "tv_sec",
        tv_nsec as "tv_nsec",
    }
    Stat as "uv_stat_t" {
        st_dev as "st_dev",
        st_mode as "st_mode",
        st_nlink as "st_nlink",
        st_uid as "st_uid",
        st_gid as "st_gid",
        st_rdev as "st_rdev",
        st_ino as "st_ino",
        st_size as "st_size",
        st_blksize as "st_blksize",
        st_blocks as "st_blocks",
        st_flags as "st_flags",
        st_gen as "st_gen",
        st_atim as "st_atim",
        st_mtim as "st_mtim",
        st_ctim as "st_ctim",
        st_birthtim as "st_birthtim",
    }
    StatFs as "uv_statfs_t" {
        f_type as "f_type",
        f_bsize as "f_bsize",
        f_blocks as "f_blocks",
        f_bfree as "f_bfree",
        f_bavail as "f_bavail",
        f_files as "f_files",
        f_ffree as "f_ffree",
        f_frsize as "f_frsize",
        f_spare as "f_spare",
    }
    ThreadOptions as "uv_thread_options_t" {
        flags as "flags",
        stack_size as "stack_size",
    }
    Timer as "uv_timer_t" {
        base.data as "data",
        base.r#loop as "loop",
        base.r#type as "type",
        base.close_cb as "close_cb",
        base.flags as "flags",
        timeout as "timeout",
    }
    Udp as "uv_udp_t" {
        base.data as "data",
        base.r#loop as "loop",
        base.r#type as "type",
        base.close_cb as "close_cb",
        base.flags as "flags",
        send_queue_size as "send_queue_size",
        send_queue_count as "send_queue_count",
        alloc_cb as "alloc_cb",
        recv_cb as "recv_cb",
        io_watcher as "io_watcher",
    }
    UdpSend as "uv_udp_send_t" {
        base.data as "data",
        base.r#type as "type",
        handle as "handle",
        cb as "cb",
    }
}
