#include "process/remainder.h"

#include "base/clock.h"
#include "base/text.h"
#include "process/tracee.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/xattr.h>

enum {
    STUB_ROOM = 64,
    SYSCALL_SIZE = 2,
    MOST_PIECES = 16,             /* The frame must fit in the margin of a goroutine's stack. */
    FIRST_RESTART_CODE = 512,     /* The kernel's ERESTARTSYS. */
    RESTART_UNLESS_HANDLED = 514, /* The kernel's ERESTARTNOHAND. */
    LARGEST_TRANSFER = 0x7ffff000,
    MEMORY_DEVICES = 1, /* The major number of /dev/zero and /dev/urandom. */
};

/* What the stub pops, and then what its call may point to. */
struct frame {
    uint64_t done, rdi, rsi, rdx, r10, rip, rsp;
    uint64_t began;
    struct msghdr message;
    struct iovec pieces[MOST_PIECES];
};

/* Like `syscall` itself it changes only rax, rcx and r11. A failure after progress is not told. */
extern const uint8_t remainder_stub[STUB_ROOM];
__asm__(".pushsection .rodata\n"
        "remainder_stub:\n"
        "   syscall\n"
        "   push %r11\n"
        "   test %rax,%rax\n"
        "   jns 1f\n"
        "   cmpq $0,8(%rsp)\n"
        "   je 1f\n"
        "   xor %eax,%eax\n"
        "1: add 8(%rsp),%rax\n"
        "   popf\n"
        "   pop %rcx\n"
        "   pop %rdi\n"
        "   pop %rsi\n"
        "   pop %rdx\n"
        "   pop %r10\n"
        "   pop %rcx\n"
        "   pop %rsp\n"
        "   jmp *%rcx\n"
        "   .org remainder_stub + 64\n"
        ".popsection");

static uint64_t stub_address(const struct remainder *remainder)
{
    return remainder->vdso_end.value - STUB_ROOM;
}

static bool read_exactly(const struct remainder *remainder, uint64_t from, void *to, size_t size)
{
    return tracee_read_memory(remainder->thread, (struct run_addr){from}, to, size) == size;
}

bool remainder_is_in_stub(const struct remainder *remainder)
{
    return remainder->vdso_end.value &&
           remainder->registers.rip - stub_address(remainder) < STUB_ROOM;
}

bool remainder_withdraw(struct remainder *remainder)
{
    struct user_regs_struct *user = &remainder->registers;
    uint64_t offset = user->rip - stub_address(remainder);
    struct frame frame;
    if (!remainder_is_in_stub(remainder) || offset > SYSCALL_SIZE ||
        !read_exactly(remainder, user->rsp, &frame, sizeof frame))
        return false;
    if (offset == 0) {
        user->orig_rax = user->rax;
        user->rax = -EINTR;
    }
    int64_t result = (int64_t)user->rax;
    remainder->is_final = result <= 0 && result != -EINTR && result > -FIRST_RESTART_CODE;
    if (frame.done)
        user->rax = frame.done + MAX(result, 0);
    user->rdi = frame.rdi;
    user->rsi = frame.rsi;
    user->rdx = frame.rdx;
    user->r10 = frame.r10;
    user->rip = user->rcx = frame.rip;
    user->rsp = frame.rsp;
    remainder->began = frame.began;
    return true;
}

static bool install_stub(const struct remainder *remainder)
{
    static const uint8_t padding[STUB_ROOM];
    uint8_t found[STUB_ROOM];
    if (!remainder->vdso_end.value ||
        !read_exactly(remainder, stub_address(remainder), found, sizeof found))
        return false;
    return memcmp(found, remainder_stub, STUB_ROOM) == 0 ||
           (memcmp(found, padding, STUB_ROOM) == 0 &&
            tracee_write_code(remainder->thread, (struct run_addr){stub_address(remainder)},
                              remainder_stub, STUB_ROOM));
}

/* Of the file that the call's first argument names. */
static char *file_path(const struct remainder *remainder)
{
    return string_format("/proc/%d/fd/%d", remainder->thread, (int)remainder->registers.rdi);
}

/* Zero if there is none. */
static struct stat file_status(const struct remainder *remainder)
{
    CLEANUP(freep) char *path = file_path(remainder);
    struct stat status;
    return stat(path, &status) == 0 ? status : (struct stat){0};
}

/* No signal cuts a write to a disk short: a limit does, and a second call would fail. */
static bool writes_to_stream(const struct remainder *remainder)
{
    mode_t mode = file_status(remainder).st_mode;
    return S_ISFIFO(mode) || S_ISSOCK(mode) || S_ISCHR(mode);
}

static bool reads_endless_device(const struct remainder *remainder)
{
    struct stat status = file_status(remainder);
    enum { ZERO = 5, URANDOM = 9 }; /* Between them lie /dev/full and /dev/random. */
    return S_ISCHR(status.st_mode) && major(status.st_rdev) == MEMORY_DEVICES &&
           minor(status.st_rdev) >= ZERO && minor(status.st_rdev) <= URANDOM;
}

/* A short datagram is whole. The protocol's name is all that can be had of another's socket. */
static bool receives_all(const struct remainder *remainder, uint64_t flags)
{
    if ((flags & (MSG_WAITALL | MSG_PEEK | MSG_DONTWAIT)) != MSG_WAITALL)
        return false;
    CLEANUP(freep) char *path = file_path(remainder);
    char protocol[NAME_MAX] = {0};
    getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
    return string_starts_with(protocol, "TCP") || string_equals(protocol, "UNIX-STREAM");
}

static bool skip_bytes(unsigned long long *buffer, unsigned long long *size, uint64_t done)
{
    *buffer += done;
    *size -= done;
    return (int64_t)*size > 0;
}

/* Puts the pieces that are left into the frame, and counts them. 0 if they do not fit. */
static size_t skip_pieces(const struct remainder *remainder, uint64_t address, size_t count,
                          struct frame *frame)
{
    struct iovec all[IOV_MAX];
    if (count > IOV_MAX || !read_exactly(remainder, address, all, count * sizeof *all))
        return 0;
    size_t first = 0, done = frame->done;
    while (first < count && done >= all[first].iov_len)
        done -= all[first++].iov_len;
    if (first == count || count - first > MOST_PIECES)
        return 0;
    all[first] = (struct iovec){(char *)all[first].iov_base + done, all[first].iov_len - done};
    memcpy(frame->pieces, &all[first], (count - first) * sizeof *all);
    return count - first;
}

/* Its ancillary data went with the first byte. */
static bool skip_in_message(const struct remainder *remainder, struct user_regs_struct *next,
                            struct frame *frame)
{
    struct msghdr whole;
    if (!read_exactly(remainder, next->rsi, &whole, sizeof whole))
        return false;
    frame->message = (struct msghdr){
        .msg_iov = (void *)(next->rsp + offsetof(struct frame, pieces)), // NOLINT(*-int-to-ptr)
        .msg_iovlen = skip_pieces(remainder, (uintptr_t)whole.msg_iov, whole.msg_iovlen, frame),
    };
    next->rsi = next->rsp + offsetof(struct frame, message);
    return frame->message.msg_iovlen;
}

/* Turns the arguments into those for the rest, if it is a call that would have done it all. */
static bool skip_done(const struct remainder *remainder, struct user_regs_struct *next,
                      struct frame *frame)
{
    switch (next->orig_rax) {
    case SYS_write:
        return skip_bytes(&next->rsi, &next->rdx, frame->done) && writes_to_stream(remainder);
    case SYS_read:
        return skip_bytes(&next->rsi, &next->rdx, frame->done) && reads_endless_device(remainder);
    case SYS_sendto:
        return skip_bytes(&next->rsi, &next->rdx, frame->done) && !(next->r10 & MSG_FASTOPEN);
    case SYS_recvfrom:
        return skip_bytes(&next->rsi, &next->rdx, frame->done) &&
               receives_all(remainder, next->r10);
    case SYS_getrandom:
        return skip_bytes(&next->rdi, &next->rsi, frame->done);
    case SYS_sendfile: /* It has moved the offset itself. It never waits for a full pipe. */
        next->r10 -= frame->done;
        return next->r10 > 0 && !S_ISFIFO(file_status(remainder).st_mode);
    case SYS_writev:
        next->rdx = skip_pieces(remainder, next->rsi, next->rdx, frame);
        next->rsi = next->rsp + offsetof(struct frame, pieces);
        return next->rdx && writes_to_stream(remainder);
    case SYS_sendmsg:
        return skip_in_message(remainder, next, frame);
    default:
        return false;
    }
}

/* Else signals that come often enough would keep it from ever timing out. */
static bool skip_elapsed(struct user_regs_struct *next, const struct frame *frame)
{
    int timeout = (int)next->r10;
    if ((next->orig_rax != SYS_epoll_wait && next->orig_rax != SYS_epoll_pwait) || timeout <= 0)
        return false;
    uint64_t elapsed = (clock_now(CLOCK_MONOTONIC) - frame->began) / MILLISECOND;
    next->r10 = timeout - MIN(elapsed, (uint64_t)timeout);
    return true;
}

static bool enter_stub(struct remainder *remainder, uint64_t done)
{
    const struct user_regs_struct *user = &remainder->registers;
    struct frame frame = {
        done,      user->rdi, user->rsi, user->rdx,
        user->r10, user->rip, user->rsp, remainder->began ?: clock_now(CLOCK_MONOTONIC)};
    struct user_regs_struct next = *user;
    next.rsp = (user->rsp - TRACEE_RED_ZONE - sizeof frame) & -sizeof(uint64_t);
    if (!(done ? skip_done(remainder, &next, &frame) : skip_elapsed(&next, &frame)) ||
        !install_stub(remainder) ||
        !tracee_write_memory(remainder->thread, (struct run_addr){next.rsp}, &frame, sizeof frame))
        return false;
    next.rax = next.orig_rax;
    next.orig_rax = -1;
    next.rip = stub_address(remainder);
    remainder->registers = next;
    return true;
}

bool remainder_arrange(struct remainder *remainder)
{
    struct user_regs_struct *user = &remainder->registers;
    if (remainder->is_final || !tracee_is_leaving_call(user))
        return false;
    int64_t result = (int64_t)user->rax;
    if (result > 0 && result < LARGEST_TRANSFER)
        return enter_stub(remainder, result);
    if (result != -EINTR || user->orig_rax == SYS_close) /* Which has closed it all the same. */
        return false;
    if (!enter_stub(remainder, 0))
        user->rax = -RESTART_UNLESS_HANDLED;
    return true;
}

bool remainder_would_be_exact(const struct remainder *remainder, bool has_just_begun)
{
    switch (remainder->registers.orig_rax) {
    case SYS_clock_nanosleep:
    case SYS_flock:
    case SYS_futex:
    case SYS_nanosleep:
    case SYS_pause:
    case SYS_poll:
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_rt_sigsuspend:
    case SYS_select:
    case SYS_wait4:
    case SYS_waitid:
        return true;
    /* The timeouts of the rest would start anew. */
    case SYS_epoll_pwait:
    case SYS_epoll_wait:
        return has_just_begun || (int)remainder->registers.r10 < 0;
    case SYS_read:
    case SYS_write:
        return has_just_begun || S_ISFIFO(file_status(remainder).st_mode);
    case SYS_accept:
    case SYS_accept4:
    case SYS_recvfrom:
    case SYS_rt_sigtimedwait:
    case SYS_sendto:
        return has_just_begun;
    default:
        return false;
    }
}
