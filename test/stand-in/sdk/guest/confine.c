/*
 * confine root|shell PROGRAM ARGS...: the guest's processes are the host's, so before they start
 * this takes away every capability and every socket but Unix ones. Debian's adbd can then never
 * listen on a network. If any step fails, nothing runs.
 */
#include "syscall.h"

enum { SYS_ioctl = 16, SYS_execve = 59, SYS_getgroups = 115, SYS_capset = 126, SYS_prctl = 157, SYS_seccomp = 317 };
enum { PARENT_DEATH_SIGNAL = 1, NO_NEW_PRIVILEGES = 38, EACCES = 13, ENOSYS = 38 };
enum { RNDADDTOENTCNT = 0x40045201, RNDRESEEDCRNG = 0x5207 };
enum { LOAD = 0x20, IF_EQUAL = 0x15, IF_AT_LEAST = 0x35, RETURN = 0x06, ERRNO = 0x50000, ALLOW = 0x7fff0000 };

static struct { unsigned short code; unsigned char yes, no; unsigned value; } filter[128];
static int size;

static void add(int code, int yes, int no, unsigned value) {
  filter[size].code = code, filter[size].yes = yes, filter[size].no = no, filter[size++].value = value;
}

static void answer(int test, int number, unsigned result) {
  add(test, 0, 1, number);
  add(RETURN, 0, 0, result);
}

/* The calls that ask for or change a user, a group or an owner. Answering 0 makes one look like root. */
static int identity[] = { 92, 93, 94, 102, 104, 107, 108, 260 };
/*
 * Debian's proot does not translate the paths of renameat2, execveat, statx or any later call, so
 * they would reach the host's files. The C library falls back on older ones.
 */
static int untranslated[] = { 316, 322, 332 };
enum { FIRST_LATER_CALL = 424 };

void run(long count, char **words) {
  add(LOAD, 0, 0, 0);
  for (int i = 0; i < sizeof untranslated / sizeof(int); i++) answer(IF_EQUAL, untranslated[i], ERRNO | ENOSYS);
  if (words[1][0] == 'r')
    for (int i = 0; i < sizeof identity / sizeof(int); i++) answer(IF_EQUAL, identity[i], ERRNO);
  answer(IF_EQUAL, SYS_getgroups, ERRNO);
  answer(IF_AT_LEAST, FIRST_LATER_CALL, ERRNO | ENOSYS);
  /* The random generator is the host's, so root's ioctls that reseed it succeed and do nothing. */
  if (words[1][0] == 'r') {
    add(IF_EQUAL, 0, 6, SYS_ioctl);
    add(LOAD, 0, 0, 24);
    answer(IF_EQUAL, RNDADDTOENTCNT, ERRNO);
    answer(IF_EQUAL, RNDRESEEDCRNG, ERRNO);
    add(RETURN, 0, 0, ALLOW);
  }
  add(IF_EQUAL, 1, 0, SYS_socket);
  add(RETURN, 0, 0, ALLOW);
  add(LOAD, 0, 0, 16);
  answer(IF_EQUAL, 1, ALLOW);
  add(RETURN, 0, 0, ERRNO | EACCES);

  struct { long length; void *filter; } program;
  program.length = size, program.filter = filter;
  static int header[2] = { 0x20080522 }, none[6];
  if (call(SYS_prctl, PARENT_DEATH_SIGNAL, 9, 0) || call(SYS_capset, header, none, 0) ||
      call(SYS_prctl, NO_NEW_PRIVILEGES, 1, 0) || call(SYS_seccomp, 1, 0, &program))
    call(SYS_exit, 126, 0, 0);
  call(SYS_execve, words[2], words + 2, words + count + 1);
  call(SYS_exit, 127, 0, 0);
}
