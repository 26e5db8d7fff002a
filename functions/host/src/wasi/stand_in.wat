;; Every call of WASI preview 1, answered from the run's input alone.
;;
;; The clock and the dice are kept here rather than in the host. Go's collector reads the clock
;; while the host is copying a column in, and at such a time a module may not call out.
(module
  (import "env" "memory" (memory 0))
  (import "matchwright:sandbox/system" "now" (func $now (result i64)))
  (import "matchwright:sandbox/system" "seed" (func $seed (result i64)))
  (import "matchwright:sandbox/system" "write" (func $write (param i32 i32 i32)))
  (import "matchwright:sandbox/system" "exit" (func $exit (param i32)))

  (global $EBADF i32 (i32.const 8))
  (global $EINVAL i32 (i32.const 28))
  (global $ENOSYS i32 (i32.const 52))

  (global $has_begun (mut i32) (i32.const 0))
  (global $round_time (mut i64) (i64.const 0))
  (global $slept (mut i64) (i64.const 0))
  (global $dice (mut i64) (i64.const 0))

  (func $begin
    (if (global.get $has_begun) (then (return)))
    (global.set $has_begun (i32.const 1))
    (global.set $round_time (call $now))
    (global.set $dice (call $seed)))

  (func $min (param $a i64) (param $b i64) (result i64)
    (select (local.get $a) (local.get $b) (i64.lt_u (local.get $a) (local.get $b))))

  ;; Time passes only in sleep. Clock 0 is the wall's. The others start at a second, since Go takes
  ;; a reading of zero for a broken clock.
  (func $time (param $clock i32) (result i64)
    (call $begin)
    (i64.add
      (global.get $slept)
      (select (i64.const 1_000_000_000) (global.get $round_time) (local.get $clock))))

  (func (export "clock_time_get") (param $clock i32) (param i64) (param $out i32) (result i32)
    (if (i32.gt_u (local.get $clock) (i32.const 3)) (then (return (global.get $EINVAL))))
    (i64.store (local.get $out) (call $time (local.get $clock)))
    (i32.const 0))

  (func (export "clock_res_get") (param $clock i32) (param $out i32) (result i32)
    (if (i32.gt_u (local.get $clock) (i32.const 3)) (then (return (global.get $EINVAL))))
    (i64.store (local.get $out) (i64.const 1))
    (i32.const 0))

  ;; Nanoseconds until a subscription is due. One for a descriptor is due at once.
  (func $wait (param $it i32) (result i64)
    (local $timeout i64)
    (if (i32.load8_u offset=8 (local.get $it)) (then (return (i64.const 0))))
    (local.set $timeout (i64.load offset=24 (local.get $it)))
    (if (i32.eqz (i32.and (i32.load16_u offset=40 (local.get $it)) (i32.const 1)))
      (then (return (local.get $timeout))))
    ;; The timeout is a time on that clock.
    (i64.sub
      (local.get $timeout)
      (call $min (local.get $timeout) (call $time (i32.load offset=16 (local.get $it))))))

  ;; Moves the clock on to the first subscription that is due, and reports those that then are.
  (func (export "poll_oneoff")
    (param $first i32) (param $event i32) (param $count i32) (param $out i32) (result i32)
    (local $it i32) (local $end i32) (local $shortest i64) (local $events i32) (local $kind i32)
    (if (i32.eqz (local.get $count)) (then (return (global.get $EINVAL))))
    (local.set $end (i32.add (local.get $first) (i32.mul (local.get $count) (i32.const 48))))

    (local.set $shortest (i64.const -1))
    (local.set $it (local.get $first))
    (loop $each
      (local.set $shortest (call $min (local.get $shortest) (call $wait (local.get $it))))
      (local.set $it (i32.add (local.get $it) (i32.const 48)))
      (br_if $each (i32.lt_u (local.get $it) (local.get $end))))

    (local.set $it (local.get $first))
    (loop $each
      (if (i64.eq (call $wait (local.get $it)) (local.get $shortest))
        (then
          (local.set $kind (i32.load8_u offset=8 (local.get $it)))
          (i64.store (local.get $event) (i64.load (local.get $it)))
          (memory.fill (i32.add (local.get $event) (i32.const 8)) (i32.const 0) (i32.const 24))
          (i32.store16 offset=8
            (local.get $event) (select (global.get $EBADF) (i32.const 0) (local.get $kind)))
          (i32.store8 offset=10 (local.get $event) (local.get $kind))
          (local.set $event (i32.add (local.get $event) (i32.const 32)))
          (local.set $events (i32.add (local.get $events) (i32.const 1)))))
      (local.set $it (i32.add (local.get $it) (i32.const 48)))
      (br_if $each (i32.lt_u (local.get $it) (local.get $end))))
    (i32.store (local.get $out) (local.get $events))

    ;; The clock stops after 146 years, so that it never wraps round.
    (global.set $slept
      (i64.add
        (global.get $slept)
        (call $min
          (local.get $shortest) (i64.sub (i64.const 0x4000_0000_0000_0000) (global.get $slept)))))
    (i32.const 0))

  (func $scramble (param $bits i64) (param $shift i64) (result i64)
    (i64.xor (local.get $bits) (i64.shr_u (local.get $bits) (local.get $shift))))

  ;; SplitMix64.
  (func $roll (result i64)
    (global.set $dice (i64.add (global.get $dice) (i64.const 0x9e37_79b9_7f4a_7c15)))
    (call $scramble (global.get $dice) (i64.const 30))
    (call $scramble (i64.mul (i64.const 0xbf58_476d_1ce4_e5b9)) (i64.const 27))
    (call $scramble (i64.mul (i64.const 0x94d0_49bb_1331_11eb)) (i64.const 31)))

  (func (export "random_get") (param $at i32) (param $count i32) (result i32)
    (call $begin)
    (loop $each
      (if (local.get $count)
        (then
          (i64.store8 (local.get $at) (call $roll))
          (local.set $at (i32.add (local.get $at) (i32.const 1)))
          (local.set $count (i32.sub (local.get $count) (i32.const 1)))
          (br $each))))
    (i32.const 0))

  ;; Standard output and standard error go to the run's log.
  (func (export "fd_write")
    (param $fd i32) (param $piece i32) (param $count i32) (param $out i32) (result i32)
    (local $written i32)
    (if (i32.gt_u (i32.sub (local.get $fd) (i32.const 1)) (i32.const 1))
      (then (return (global.get $EBADF))))
    (loop $each
      (if (local.get $count)
        (then
          (call $write
            (i32.eq (local.get $fd) (i32.const 2))
            (i32.load (local.get $piece))
            (i32.load offset=4 (local.get $piece)))
          (local.set $written (i32.add (local.get $written) (i32.load offset=4 (local.get $piece))))
          (local.set $piece (i32.add (local.get $piece) (i32.const 8)))
          (local.set $count (i32.sub (local.get $count) (i32.const 1)))
          (br $each))))
    (i32.store (local.get $out) (local.get $written))
    (i32.const 0))

  ;; Standard input is at its end.
  (func (export "fd_read") (param $fd i32) (param i32 i32) (param $out i32) (result i32)
    (if (local.get $fd) (then (return (global.get $EBADF))))
    (i32.store (local.get $out) (i32.const 0))
    (i32.const 0))

  ;; All three are terminals, to which C's library writes line by line: character devices with the
  ;; right to read, or to write.
  (func (export "fd_fdstat_get") (param $fd i32) (param $out i32) (result i32)
    (if (i32.gt_u (local.get $fd) (i32.const 2)) (then (return (global.get $EBADF))))
    (i64.store (local.get $out) (i64.const 2))
    (i64.store offset=8 (local.get $out) (select (i64.const 64) (i64.const 2) (local.get $fd)))
    (i64.store offset=16 (local.get $out) (i64.const 0))
    (i32.const 0))

  ;; There are no arguments and no variables.
  (func (export "args_sizes_get") (export "environ_sizes_get")
    (param $count i32) (param $bytes i32) (result i32)
    (i32.store (local.get $count) (i32.const 0))
    (i32.store (local.get $bytes) (i32.const 0))
    (i32.const 0))
  (func (export "args_get") (export "environ_get") (param i32 i32) (result i32) (i32.const 0))

  (func (export "proc_exit") (param $status i32) (call $exit (local.get $status)) (unreachable))
  (func (export "proc_raise") (param i32) (result i32) (global.get $ENOSYS))
  (func (export "sched_yield") (result i32) (i32.const 0))

  ;; No descriptor is a file, a folder or a socket.
  (func (export "fd_advise") (param i32 i64 i64 i32) (result i32) (global.get $EBADF))
  (func (export "fd_allocate") (param i32 i64 i64) (result i32) (global.get $EBADF))
  (func (export "fd_close") (param i32) (result i32) (global.get $EBADF))
  (func (export "fd_datasync") (param i32) (result i32) (global.get $EBADF))
  (func (export "fd_fdstat_set_flags") (param i32 i32) (result i32) (global.get $EBADF))
  (func (export "fd_fdstat_set_rights") (param i32 i64 i64) (result i32) (global.get $EBADF))
  (func (export "fd_filestat_get") (param i32 i32) (result i32) (global.get $EBADF))
  (func (export "fd_filestat_set_size") (param i32 i64) (result i32) (global.get $EBADF))
  (func (export "fd_filestat_set_times") (param i32 i64 i64 i32) (result i32) (global.get $EBADF))
  (func (export "fd_pread") (param i32 i32 i32 i64 i32) (result i32) (global.get $EBADF))
  (func (export "fd_prestat_dir_name") (param i32 i32 i32) (result i32) (global.get $EBADF))
  (func (export "fd_prestat_get") (param i32 i32) (result i32) (global.get $EBADF))
  (func (export "fd_pwrite") (param i32 i32 i32 i64 i32) (result i32) (global.get $EBADF))
  (func (export "fd_readdir") (param i32 i32 i32 i64 i32) (result i32) (global.get $EBADF))
  (func (export "fd_renumber") (param i32 i32) (result i32) (global.get $EBADF))
  (func (export "fd_seek") (param i32 i64 i32 i32) (result i32) (global.get $EBADF))
  (func (export "fd_sync") (param i32) (result i32) (global.get $EBADF))
  (func (export "fd_tell") (param i32 i32) (result i32) (global.get $EBADF))
  (func (export "path_create_directory") (param i32 i32 i32) (result i32) (global.get $EBADF))
  (func (export "path_filestat_get") (param i32 i32 i32 i32 i32) (result i32) (global.get $EBADF))
  (func (export "path_filestat_set_times") (param i32 i32 i32 i32 i64 i64 i32) (result i32)
    (global.get $EBADF))
  (func (export "path_link") (param i32 i32 i32 i32 i32 i32 i32) (result i32) (global.get $EBADF))
  (func (export "path_open") (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)
    (global.get $EBADF))
  (func (export "path_readlink") (param i32 i32 i32 i32 i32 i32) (result i32) (global.get $EBADF))
  (func (export "path_remove_directory") (param i32 i32 i32) (result i32) (global.get $EBADF))
  (func (export "path_rename") (param i32 i32 i32 i32 i32 i32) (result i32) (global.get $EBADF))
  (func (export "path_symlink") (param i32 i32 i32 i32 i32) (result i32) (global.get $EBADF))
  (func (export "path_unlink_file") (param i32 i32 i32) (result i32) (global.get $EBADF))
  (func (export "sock_accept") (param i32 i32 i32) (result i32) (global.get $EBADF))
  (func (export "sock_recv") (param i32 i32 i32 i32 i32 i32) (result i32) (global.get $EBADF))
  (func (export "sock_send") (param i32 i32 i32 i32 i32) (result i32) (global.get $EBADF))
  (func (export "sock_shutdown") (param i32 i32) (result i32) (global.get $EBADF))
)
