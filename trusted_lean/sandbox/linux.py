"""Landlock, seccomp and the parent-death signal, through the C library.

Only the standard library is used: this runs in bare interpreters that are about to be confined.
"""

import ctypes
import errno
import os
import signal
import struct
import sys
from collections.abc import Iterable
lazy import resource

# Every system call that a confined process may make, numbered for (x86_64, aarch64). None of them
# opens a socket, signals another process, or changes a file.
_BASIC_CALLS = {
    "read": (0, 63), "write": (1, 64), "readv": (19, 65), "writev": (20, 66), "pread64": (17, 67),
    "close": (3, 57), "lseek": (8, 62), "stat": (4, None), "lstat": (6, None), "fstat": (5, 80),
    "newfstatat": (262, 79), "statx": (332, 291), "access": (21, None), "faccessat": (269, 48),
    "faccessat2": (439, 439), "readlink": (89, None), "readlinkat": (267, 78),
    "getdents64": (217, 61), "getcwd": (79, 17), "poll": (7, None), "ppoll": (271, 73),
    "pselect6": (270, 72), "mmap": (9, 222), "munmap": (11, 215), "mremap": (25, 216),
    "mprotect": (10, 226), "madvise": (28, 233), "brk": (12, 214), "futex": (202, 98),
    "rt_sigaction": (13, 134), "rt_sigprocmask": (14, 135), "rt_sigreturn": (15, 139),
    "sigaltstack": (131, 132), "restart_syscall": (219, 128), "sched_yield": (24, 124),
    "sched_getaffinity": (204, 123), "nanosleep": (35, 101), "clock_nanosleep": (230, 115),
    "clock_gettime": (228, 113), "clock_getres": (229, 114), "gettimeofday": (96, 169),
    "getrusage": (98, 165), "getrandom": (318, 278), "getpid": (39, 172), "gettid": (186, 178),
    "getuid": (102, 174), "geteuid": (107, 175), "getgid": (104, 176), "getegid": (108, 177),
    "exit": (60, 93), "exit_group": (231, 94),
}  # fmt: skip
# What a native program also needs, to start and to run threads and an event loop.
_NATIVE_CALLS = {
    "execve": (59, 221), "arch_prctl": (158, None), "set_tid_address": (218, 96),
    "set_robust_list": (273, 99), "rseq": (334, 293), "pipe2": (293, 59), "eventfd2": (290, 19),
    "epoll_create1": (291, 20), "epoll_ctl": (233, 21), "epoll_wait": (232, None),
    "epoll_pwait": (281, 22), "uname": (63, 160), "sysinfo": (99, 179), "getcpu": (309, 168),
}  # fmt: skip
# What child processes and temporary files need. Each is allowed only while a grant lasts.
_GRANTED_CALLS = {
    "execve": (59, 221), "fork": (57, None), "vfork": (58, None), "wait4": (61, 260),
    "waitid": (247, 95), "pipe": (22, None), "dup": (32, 23), "dup2": (33, None),
    "dup3": (292, 24), "chdir": (80, 49), "getppid": (110, 173), "umask": (95, 166),
    "unlink": (87, None), "unlinkat": (263, 35), "mkdir": (83, None), "mkdirat": (258, 34),
    "rmdir": (84, None), "rename": (82, None), "renameat": (264, 38), "ftruncate": (77, 46),
    "fsync": (74, 82), "pwrite64": (18, 68),
}  # fmt: skip
# Calls that are allowed only with certain arguments.
_OPEN, _OPENAT, _FCNTL, _IOCTL = (2, None), (257, 56), (72, 25), (16, 29)
_PRLIMIT, _CLONE, _SENDMSG, _SECCOMP = (302, 261), (56, 220), (46, 211), (317, 277)
_ARCHITECTURES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}

_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_ALLOW, _FAIL_WITH, _KILL = 0x7FFF0000, 0x00050000, 0x80000000
_NOTIFY_LISTENER, _SET_MODE_FILTER, _NEW_LISTENER = 0x7FC00000, 1, 8
_CLONE_THREAD, _CLONE_NAMESPACES = 0x10000, 0x7E020000
_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_FCNTL_FLAG_COMMANDS = (1, 2, 3)  # F_GETFD, F_SETFD, F_GETFL
_FCNTL_DUPLICATE_COMMANDS = (0, 1030)  # F_DUPFD, F_DUPFD_CLOEXEC
_IOCTL_HARMLESS = (0x5401, 0x5421, 0x5451)  # TCGETS, FIONBIO, FIOCLEX

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _ALL_RIGHTS = 1, 2, 4, 8, (1 << 13) - 1
_REMOVE_DIR, _REMOVE_FILE, _MAKE_DIR, _MAKE_FILE = 16, 32, 128, 256
_CHANGE_ENTRIES = _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE
_SET_PDEATHSIG, _SET_SECCOMP, _SET_NO_NEW_PRIVS = 1, 22, 38

_libc = ctypes.CDLL(None, use_errno=True)

Instruction = tuple[int, int, int, int]


def _call_libc(function: str, *arguments: int | bytes | None) -> int:
    c_arguments = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result: int = getattr(_libc, function)(*c_arguments)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def get_unsupported_reason() -> str | None:
    """Return why this system cannot confine a process, or None if it can."""
    if sys.platform != "linux":
        return f"the sandbox needs Linux, and this is {sys.platform}"
    if os.uname().machine not in _ARCHITECTURES:
        return f"the sandbox does not know the system calls of {os.uname().machine}"
    try:
        _call_libc("syscall", _CREATE_RULESET, None, 0, 1)
    except OSError as error:
        return f"this kernel offers no Landlock ({error.strerror}); Linux 5.13 and later can"
    return None


def die_with_parent(parent: int) -> None:
    """Have this process killed when `parent` ends, however it ends."""
    if sys.platform == "linux":
        _call_libc("prctl", _SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    if os.getppid() != parent:
        os._exit(1)


def restrict_files(
    read: Iterable[str],
    execute: Iterable[str] = (),
    list_only: Iterable[str] = (),
    write: Iterable[str] = (),
) -> None:
    """Hide every file but these and what lies below them. A second call narrows the first."""
    ruleset = _call_libc("syscall", _CREATE_RULESET, struct.pack("Q", _ALL_RIGHTS), 8, 0)
    grants = [(read, _READ_FILE | _READ_DIR), (execute, _READ_FILE | _EXECUTE)]
    grants.append((write, _READ_FILE | _READ_DIR | _WRITE_FILE | _CHANGE_ENTRIES))
    file_rights = _EXECUTE | _WRITE_FILE | _READ_FILE
    for paths, rights in [*grants, (list_only, _READ_DIR)]:
        for path in filter(os.path.exists, paths):
            allowed = rights if os.path.isdir(path) else rights & file_rights  # noqa: PTH112
            descriptor = os.open(path, os.O_PATH)
            _call_libc("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, descriptor), 0)
            os.close(descriptor)
    _call_libc("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _call_libc("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _load_argument(index: int, high: bool = False) -> Instruction:
    return (_LOAD, 0, 0, 16 + 8 * index + 4 * high)


def _allow_if(test: list[Instruction]) -> list[Instruction]:
    """Append the returns to `test`, which denies a call by skipping one instruction."""
    return [*test, (_RETURN, 0, 0, _ALLOW), (_RETURN, 0, 0, _FAIL_WITH | errno.EPERM)]


def _allow_values(index: int, values: tuple[int, ...]) -> list[Instruction]:
    last = len(values) - 1
    tests = [(_IF_EQUAL, last - n, int(n == last), value) for n, value in enumerate(values)]
    return _allow_if([_load_argument(index), *tests])


Rule = tuple[tuple[int, int | None], list[Instruction]]


def _build_grant_rules(grant_socket: int) -> list[Rule]:
    """These precede the ordinary rules, and so replace those for the same calls."""
    notify = (_RETURN, 0, 0, _NOTIFY_LISTENER)

    def build_open_rule(flags_index: int) -> list[Instruction]:
        # O_TRUNC without write access stays denied: early versions of Landlock do not check it.
        if_writable = (_IF_ANY_BIT, 0, 1, os.O_WRONLY | os.O_RDWR)
        read_only = _allow_if([(_IF_ANY_BIT, 1, 0, _WRITE_FLAGS)])
        return [_load_argument(flags_index), if_writable, notify, *read_only]

    if_thread_or_namespace = (_IF_ANY_BIT, 1, 0, _CLONE_THREAD | _CLONE_NAMESPACES)
    threads_only = _allow_if([(_IF_ANY_BIT, 0, 1, _CLONE_THREAD)])
    return [
        *((call, [notify]) for call in _GRANTED_CALLS.values()),
        (_OPEN, build_open_rule(1)),
        (_OPENAT, build_open_rule(2)),
        (_CLONE, [_load_argument(0), if_thread_or_namespace, notify, *threads_only]),
        (_FCNTL, _allow_values(1, _FCNTL_FLAG_COMMANDS + _FCNTL_DUPLICATE_COMMANDS)),
        (_SENDMSG, _allow_values(0, (grant_socket,))),
    ]


def build_seccomp_filter(native: bool, grant_socket: int | None = None) -> bytes:
    """A seccomp program. Unlisted calls fail with ENOSYS, which makes libraries fall back.
    `grant_socket` is the descriptor over which the listener of a grant is sent to the engine."""
    column, architecture = _ARCHITECTURES[os.uname().machine]
    allow = [(_RETURN, 0, 0, _ALLOW)]
    rules: list[Rule] = [
        *(_build_grant_rules(grant_socket) if grant_socket is not None else ()),
        *(
            (call, allow)
            for call in (_BASIC_CALLS | _NATIVE_CALLS if native else _BASIC_CALLS).values()
        ),
        (_OPEN, _allow_if([_load_argument(1), (_IF_ANY_BIT, 1, 0, _WRITE_FLAGS)])),
        (_OPENAT, _allow_if([_load_argument(2), (_IF_ANY_BIT, 1, 0, _WRITE_FLAGS)])),
        (_FCNTL, _allow_values(1, _FCNTL_FLAG_COMMANDS)),
        (_IOCTL, _allow_values(1, _IOCTL_HARMLESS)),
    ]
    if native:
        no_new_limit = [
            _load_argument(2),
            (_IF_EQUAL, 0, 3, 0),
            _load_argument(2, True),
            (_IF_EQUAL, 0, 1, 0),
        ]
        rules.append((_PRLIMIT, _allow_if(no_new_limit)))
        rules.append((_CLONE, _allow_if([_load_argument(0), (_IF_ANY_BIT, 0, 1, _CLONE_THREAD)])))
    program = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, architecture), (_RETURN, 0, 0, _KILL)]
    program.append((_LOAD, 0, 0, 0))
    for numbers, body in rules:
        if (number := numbers[column]) is not None:
            program += [(_IF_EQUAL, 0, len(body), number), *body]
    program.append((_RETURN, 0, 0, _FAIL_WITH | errno.ENOSYS))
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)


def restrict_system_calls(program: bytes, create_listener: bool = False) -> int:
    """With `create_listener`, returns the descriptor that receives the filter's notifications."""
    buffer = ctypes.create_string_buffer(program, len(program))
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(buffer))
    _call_libc("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    if not create_listener:
        return _call_libc("prctl", _SET_SECCOMP, 2, header, 0, 0)
    seccomp = _SECCOMP[_ARCHITECTURES[os.uname().machine][0]]
    return _call_libc("syscall", seccomp, _SET_MODE_FILTER, _NEW_LISTENER, header)


def _lower_limit(kind: int, soft: int, hard: int) -> None:
    """A lower hard limit that the process inherited stays, since raising it would fail."""
    inherited = resource.getrlimit(kind)[1]
    if inherited != resource.RLIM_INFINITY:
        soft, hard = min(soft, inherited), min(hard, inherited)
    resource.setrlimit(kind, (soft, hard))


def restrict_resources(memory: int, cpu_seconds: int | None = None) -> None:
    """Limit writable memory and file size, and CPU time with a second's warning by SIGXCPU."""
    _lower_limit(resource.RLIMIT_CORE, 0, 0)
    _lower_limit(resource.RLIMIT_DATA, memory, memory)
    _lower_limit(resource.RLIMIT_FSIZE, memory, memory)
    if cpu_seconds is not None:
        # An agent could otherwise take shared anonymous memory, which RLIMIT_DATA leaves out.
        _lower_limit(resource.RLIMIT_AS, memory, memory)
        _lower_limit(resource.RLIMIT_CPU, cpu_seconds, cpu_seconds + 1)


def list_library_paths() -> list[str]:
    """Return the paths that a dynamically linked program reads at start-up."""
    return ["/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache", "/dev/urandom"]


def list_loaders() -> list[str]:
    return ["/lib64/ld-linux-x86-64.so.2", "/lib/ld-linux-aarch64.so.1"]
