/*
 * Every Android command is a link to this. It hands its arguments to the system server and does
 * what the answers say (commands/server.ts). It uses no C library, so it starts at once even on an
 * emulated CPU, and the guest compiles it as it boots, so no host needs a cross compiler.
 */
#include "syscall.h"

enum { STDOUT = 1, STDERR, EXIT, READ_STDIN, OPEN_STDOUT, OPEN_FILE, AWAIT_SIGNAL, FILE_DESCRIPTOR = 9 };
static char buffer[1 << 18];
static struct { short family; char path[108]; } address = { 1, "/dev/standin/commands" };

static long length(const char *text) {
  long n = 0;
  while (text[n]) n++;
  return n;
}

static void put(long fd, const char *bytes, long count) {
  for (long n; count > 0; bytes += n, count -= n)
    if ((n = call(SYS_write, fd, bytes, count)) <= 0) call(SYS_exit, 1, 0, 0);
}

/* Returns the number of bytes that `from` ended without. */
static long copy(long from, long to, long count) {
  for (long n; count > 0; count -= n) {
    if ((n = call(SYS_read, from, buffer, count < sizeof buffer ? count : sizeof buffer)) <= 0) break;
    put(to, buffer, n);
  }
  return count;
}

/* su.sh sets this in the environment, which follows the arguments. */
static int under_su(char **variables) {
  for (char *mark = "STANDIN_SU="; *variables; variables++)
    for (int i = 0; (*variables)[i] == mark[i]; i++)
      if (mark[i] == '=') return 1;
  return 0;
}

/* Waits a tenth of a second for SIGHUP or SIGINT, which from now on no longer end the process. */
static int await_signal(void) {
  static long set = 3, timeout[2] = { 0, 100000000 };
  signal_call(SYS_sigprocmask, 0, &set, 0);
  return signal_call(SYS_sigtimedwait, &set, 0, timeout) > 0;
}

void run(long count, char **words) {
  long server = call(SYS_socket, 1, 1, 0);
  if (call(SYS_connect, server, &address, sizeof address) < 0) call(SYS_exit, 127, 0, 0);

  /* The request: uid, size, pid, then the working folder and each word, all ending in a zero byte. */
  unsigned *header = (unsigned *)buffer;
  long size = 12 + call(SYS_getcwd, buffer + 12, 4096, 0);
  for (long i = 0; i < count; i++)
    for (long j = 0, n = length(words[i]); j <= n && size < sizeof buffer; j++) buffer[size++] = words[i][j];
  header[0] = under_su(words + count + 1) ? 0 : call(SYS_getuid, 0, 0, 0);
  header[1] = size - 12;
  header[2] = call(SYS_getpid, 0, 0, 0);
  put(server, buffer, size);

  for (unsigned frame[2]; read_fully(server, (char *)frame, 8);) {
    if (frame[0] == EXIT) call(SYS_exit, frame[1], 0, 0);
    else if (frame[0] == READ_STDIN) {
      if (copy(0, server, frame[1])) call(SYS_shutdown, server, 1, 0);
    } else if (frame[0] == AWAIT_SIGNAL) {
      int signalled = await_signal();
      put(server, (char *)&signalled, 4);
    } else if (frame[0] == OPEN_STDOUT || frame[0] == OPEN_FILE) {
      read_fully(server, buffer, frame[1]);
      long file = call(SYS_open, buffer, 01101, 0664);
      int error = file < 0 ? -file : 0;
      if (!error) call(SYS_dup2, file, frame[0] == OPEN_FILE ? FILE_DESCRIPTOR : 1, 0);
      put(server, (char *)&error, 4);
    } else copy(server, frame[0], frame[1]);
  }
  call(SYS_exit, 1, 0, 0);
}
