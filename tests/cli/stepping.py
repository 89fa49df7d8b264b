"""Holds the tool before each system call that touches a file, so that a test can act at that very moment.

It uses ptrace on Linux for x86-64, as a debugger does, so the tool needs no hook and the test no timing.
"""

import ctypes
import os
import signal
import struct
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

LIBC = ctypes.CDLL(None, use_errno=True)
LIBC.ptrace.argtypes = [ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p]
TRACEME, CONTINUE, GETREGS, SETREGS, DETACH, SYSCALL, SETOPTIONS = 0, 7, 12, 13, 17, 24, 0x4200
MARK_SYSCALL_STOPS, KILL_ON_EXIT = 1, 0x100000
SYSCALL_STOP = signal.SIGTRAP | 0x80
R10, RAX, RDX, RSI, RDI, ORIG_RAX, RIP = 7, 10, 12, 13, 14, 15, 16  # places in user_regs_struct
AT_ENTRY, BREAKPOINT = 9, b"\xcc"

# By number: the name, and the register that says what it acts on.
CALLS_ON_DESCRIPTORS = {
    1: ("write", RDI),
    3: ("close", RDI),
    17: ("pread", RDI),
    73: ("flock", RDI),
    74: ("fsync", RDI),
    91: ("fchmod", RDI),
    285: ("fallocate", RDI),
    326: ("copy_file_range", RDX),
}
CALLS_ON_PATHS = {
    82: ("rename", RSI),
    83: ("mkdir", RDI),
    84: ("rmdir", RDI),
    87: ("unlink", RDI),
    257: ("open", RSI),
    263: ("unlink", RSI),
    264: ("rename", RSI),
    265: ("link", R10),
}


@dataclass(frozen=True)
class Call:
    name: str
    path: Path


def ptrace(request, pid, data=None):
    if LIBC.ptrace(request, pid, None, data) == -1:
        raise OSError(ctypes.get_errno(), "ptrace failed")


def become_traceable():
    # nohup and background jobs hand these on as ignored, which the tool respects.
    for inherited in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        signal.signal(inherited, signal.SIG_DFL)
    ptrace(TRACEME, 0)


class SteppedRun:
    """Only the main thread is held, which does all the writing. Only calls below the current folder count."""

    def __init__(self, tool, *arguments, stdin=subprocess.DEVNULL):
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115 (closed in __exit__)
        command = [tool.path, *map(str, arguments)]
        self._process = subprocess.Popen(
            command, stdin=stdin, stdout=subprocess.DEVNULL, stderr=self._log, preexec_fn=become_traceable
        )
        self.pid = self._process.pid
        self._registers = (ctypes.c_long * 27)()
        self._is_inside_call = False
        os.waitpid(self.pid, 0)
        ptrace(SETOPTIONS, self.pid, MARK_SYSCALL_STOPS | KILL_ON_EXIT)
        self._memory = os.open(f"/proc/{self.pid}/mem", os.O_RDWR)
        self._skip_dynamic_linker()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        self._log.close()
        os.close(self._memory)

    def calls(self):
        """Yields each call before it is made."""
        while self._advance():
            if self._is_inside_call and (call := self._current_call()):
                yield call

    def hold_at(self, step):
        """Runs up to the call of that index, or to the first that a predicate accepts."""
        calls = enumerate(self.calls())
        return next(call for index, call in calls if (step(call) if callable(step) else index == step))

    def fail_call(self, error):
        """The call that is held is not made, and answers with that errno."""
        self._registers[ORIG_RAX] = -1
        ptrace(SETREGS, self.pid, self._registers)
        self._advance()
        self._registers[RAX] = -error
        ptrace(SETREGS, self.pid, self._registers)

    def finish(self, sent=0):
        """Lets go, with a signal if one is given, and returns the exit status and standard error."""
        if sent:
            os.kill(self.pid, sent)
        if sent != signal.SIGKILL and self._process.returncode is None:
            ptrace(DETACH, self.pid)
        self._process.wait()
        self._log.seek(0)
        return self._process.returncode, self._log.read()

    def _skip_dynamic_linker(self):
        """It makes most of a small run's system calls, and stopping at each would take most of the time."""
        entry = dict(struct.iter_unpack("QQ", Path(f"/proc/{self.pid}/auxv").read_bytes()))[AT_ENTRY]
        original = os.pread(self._memory, len(BREAKPOINT), entry)
        os.pwrite(self._memory, BREAKPOINT, entry)
        ptrace(CONTINUE, self.pid)
        os.waitpid(self.pid, 0)
        os.pwrite(self._memory, original, entry)
        ptrace(GETREGS, self.pid, self._registers)
        self._registers[RIP] = entry
        ptrace(SETREGS, self.pid, self._registers)

    def _advance(self):
        """To the next entry to or exit from any system call. False if the tool has ended."""
        passed_on = 0
        while passed_on != SYSCALL_STOP:
            ptrace(SYSCALL, self.pid, passed_on)
            status = os.waitpid(self.pid, 0)[1]
            if not os.WIFSTOPPED(status):
                self._process.returncode = os.waitstatus_to_exitcode(status)
                return False
            passed_on = os.WSTOPSIG(status)
        self._is_inside_call = not self._is_inside_call
        ptrace(GETREGS, self.pid, self._registers)
        return True

    def _current_call(self):
        number = self._registers[ORIG_RAX]
        if number in CALLS_ON_DESCRIPTORS:
            name, register = CALLS_ON_DESCRIPTORS[number]
            path = self._path_of(self._registers[register])
        elif number in CALLS_ON_PATHS:
            name, register = CALLS_ON_PATHS[number]
            path = os.path.abspath(self._string_at(self._registers[register]))  # noqa: PTH100 (links stay)
        else:
            return None
        here = os.getcwd()  # noqa: PTH109 (pathlib is slow beside a system call)
        return Call(name, Path(path).relative_to(here)) if f"{path}/".startswith(f"{here}/") else None

    def _path_of(self, descriptor):
        try:
            return str(Path(f"/proc/{self.pid}/fd/{descriptor}").readlink())
        except FileNotFoundError:
            return ""

    def _string_at(self, address):
        return os.fsdecode(os.pread(self._memory, 512, address).partition(b"\0")[0])
