"""Have the Linux kernel confine a process for good: Landlock for files, seccomp for the rest."""

import errno
import os
import site
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

from ..paths import DATASETS

LANDLOCK_ABI = 3  # Linux 6.2, the first that also stops a readable file from being truncated
# What Python needs to compute, and to use the files that Landlock allows. Not here: sockets, new
# processes, signals to others, and changes of owner, mode or time, which Landlock lets through.
SYSTEM_CALLS = """
    access arch_prctl brk chdir clock_getres clock_gettime clock_nanosleep close dup dup2 dup3
    epoll_create1 epoll_ctl epoll_pwait epoll_wait exit exit_group faccessat faccessat2 fcntl
    fdatasync fstat fsync ftruncate futex getcwd getdents64 getegid geteuid getgid getpid getppid
    getrandom getrusage gettid gettimeofday getuid lseek lstat madvise mkdir mkdirat mmap mprotect
    mremap munmap nanosleep newfstatat open openat pipe2 poll ppoll pread64 pselect6 pwrite64 read
    readlink readlinkat readv rename renameat renameat2 restart_syscall rmdir rseq rt_sigaction
    rt_sigprocmask rt_sigreturn sched_getaffinity sched_yield select set_robust_list sigaltstack
    stat statx sysinfo times uname unlink unlinkat write writev
""".split()  # noqa: SIM905
CLONE_THREAD = 0x10000


def why_unavailable() -> str | None:
    """What this system lacks for confinement, if anything."""
    if sys.platform != "linux":
        return "it needs Linux"
    import landlockpy

    if not landlockpy.supported() or landlockpy.abi_version() < LANDLOCK_ABI:
        return "it needs Linux 6.2 or newer, with Landlock enabled"
    try:
        import pyseccomp  # noqa: F401
    except (RuntimeError, OSError):
        return "it needs the system library libseccomp"
    return None


def readable_paths() -> list[Path]:
    """Python, its packages, the system's libraries and fonts, and the course's data."""
    from ..datasets import flakes_folder

    python: list[str | Path] = [
        sysconfig.get_path("stdlib"),
        *site.getsitepackages(),
        Path(sys.base_prefix, "lib"),
    ]
    python += [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    system = ["/lib", "/lib64", "/usr/lib", "/usr/share/fonts", "/etc/ld.so.cache", "/dev/urandom"]
    flakes = [flakes_folder() / name for name in ("StoneFlakes.dat", "identifiers.txt")]
    paths = [*map(Path, [*python, *system]), Path(__file__).parent.parent, DATASETS, *flakes]
    return [path.resolve() for path in paths if path.exists()]


def confine(scratch: str, readable: list[str]) -> None:
    """From now on, this process can write only in `scratch`, and read only that and `readable`."""
    import pyseccomp as seccomp
    from landlockpy import AccessFS, Ruleset, Scope

    read = AccessFS.READ_FILE | AccessFS.READ_DIR
    write = AccessFS.WRITE_FILE | AccessFS.TRUNCATE
    arrange = AccessFS.MAKE_REG | AccessFS.MAKE_DIR | AccessFS.REMOVE_FILE | AccessFS.REMOVE_DIR
    with Ruleset(scoped=Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET) as rules:
        for path in [*readable, "/proc/self/maps"]:  # where scikit-learn looks for BLAS
            rules.allow_path(path, read if os.path.isdir(path) else AccessFS.READ_FILE)
        rules.allow_path(os.devnull, AccessFS.READ_FILE | write)
        rules.allow_path(scratch, read | write | arrange | AccessFS.REFER)
        rules.restrict()

    calls = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))
    for name in SYSTEM_CALLS:
        with suppress(OSError):  # not every call exists on every processor
            calls.add_rule(seccomp.ALLOW, name)
    # Threads are allowed. The C library tries clone3 first, whose flags a filter cannot see.
    calls.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    thread = seccomp.Arg(0, seccomp.MASKED_EQ, CLONE_THREAD, CLONE_THREAD)
    calls.add_rule(seccomp.ALLOW, "clone", thread)
    calls.add_rule(seccomp.ALLOW, "prlimit64", seccomp.Arg(2, seccomp.EQ, 0))  # only to read
    for name in ("kill", "tgkill"):
        calls.add_rule(seccomp.ALLOW, name, seccomp.Arg(0, seccomp.EQ, os.getpid()))
    calls.load()
