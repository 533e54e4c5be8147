/* Linux on x86-64 with no C library. A program that includes this defines run(argc, argv). */
enum {
  SYS_read = 0, SYS_write = 1, SYS_open = 2, SYS_mmap = 9, SYS_sigprocmask = 14, SYS_dup2 = 33,
  SYS_getpid = 39, SYS_socket = 41, SYS_connect = 42, SYS_shutdown = 48, SYS_exit = 60,
  SYS_getcwd = 79, SYS_getuid = 102, SYS_sigtimedwait = 128
};

long call();
/* The same, with the size of a signal set as the fourth argument. */
long signal_call();
long map_file(long fd, long size);

__asm__(
  ".text\n.globl _start, call, signal_call, map_file\n"
  "_start: mov (%rsp), %rdi; lea 8(%rsp), %rsi; call run\n"
  "call: mov %rdi, %rax; mov %rsi, %rdi; mov %rdx, %rsi; mov %rcx, %rdx\n"
  "  mov $0, %r10; mov $0, %r8; syscall; ret\n"
  "signal_call: mov %rdi, %rax; mov %rsi, %rdi; mov %rdx, %rsi; mov %rcx, %rdx\n"
  "  mov $8, %r10; syscall; ret\n"
  "map_file: mov %rdi, %r8; mov $9, %rax; mov $0, %rdi; mov $3, %rdx; mov $1, %r10; mov $0, %r9\n"
  "  syscall; ret\n");

static int read_fully(long fd, char *bytes, long count) {
  for (long n; count > 0; bytes += n, count -= n)
    if ((n = call(SYS_read, fd, bytes, count)) <= 0) return 0;
  return 1;
}
