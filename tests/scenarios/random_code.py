"""Seeded programs of random instructions, which end by printing their registers, flags and memory.

Every instruction has a label, so that what it reads and writes is known by its address. r15 counts
the rounds, r14 sums the flags, and rbp points at the memory.
"""
import random
from typing import NamedTuple

FREE = ["rax", "rbx", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13"]
CONDITIONS = "o no b ae e ne be a s ns p np l ge le g".split()


class Kind(NamedTuple):
    reads: int = 0
    writes: int = 0
    branch: bool = False
    indirect: bool = False
    repeats: bool = False


class Program:
    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.lines, self.kinds, self.labels = [], [], 0

    def add(self, text, *counts, **kind):
        self.lines.append(f"i{len(self.kinds)}: {text}")
        self.kinds.append(Kind(*counts, **kind))

    def label(self):
        self.labels += 1
        return f".L{self.labels}"

    def place(self, label):
        self.lines.append(f"{label}:")

    def register(self):
        return "%" + self.dice.choice(FREE)

    def memory(self):
        offset = self.dice.randrange(200)
        return self.dice.choice([f"{offset}(%rbp)", f"memory+{offset}(%rip)", f"%fs:{offset}"])

    def plain(self):
        a, b, m = self.register(), self.register(), self.memory()
        number, condition = self.dice.randrange(-200, 200), self.dice.choice(CONDITIONS)
        operation = self.dice.choice("add adc sub sbb and or xor".split())
        xmm = f"%xmm{self.dice.randrange(16)}"
        self.add(*self.dice.choice([
            (f"{operation} {a},{b}",), (f"{operation} {m},{b}", 1), (f"{operation} {a},{m}", 1),
            (f"{operation}q ${number},{m}", 1), (f"cmp {a},{b}",),
            (f"testb ${number & 127},{m}", 1),
            (f"mov {a},{b}",), (f"mov ${number},{b}",), (f"mov {m},{b}", 1), (f"mov {a},{m}", 0, 1),
            (f"movl ${number},{m}", 0, 1), (f"lea {number}({a},{b},2),{a}",), (f"inc {a}",),
            (f"shl %cl,{a}",), (f"rol ${number & 63},{a}",), (f"rcr $1,{a}",), (f"bt {a},{b}",),
            (f"cmov{condition} {m},{b}", 1), (f"set{condition} {m}", 0, 1), (f"imul {m},{b}", 1),
            (f"mulq {m}", 1), (f"xchg {a},{m}", 1), (f"lock xadd {a},{m}", 1), (f"neg {a}",),
            (f"cmpxchg {a},{m}", 1), (f"movdqu {m},{xmm}", 1), (f"movdqu {xmm},{m}", 0, 1),
            (f"movq {a},{xmm}",), (f"prefetcht0 {m}",), (f"nopl {m}",), ("stc",), ("cmc",),
        ]))

    def sum_flags(self):
        self.add("pushf", 0, 1)
        self.add("lea (%r14,%r14,2),%r14")
        self.add("andq $0xcd5,(%rsp)", 1)
        self.add("add (%rsp),%r14", 1)
        self.add("lea 8(%rsp),%rsp")

    def on_stack(self, depth):
        self.add(f"pushq {self.memory()}", 1, 1)
        self.block(depth)
        self.add(f"popq {self.memory()}", 1, 1)

    def branch(self, depth):
        end = self.label()
        self.add(f"j{self.dice.choice(CONDITIONS)} {end}", branch=True)
        self.block(depth)
        self.place(end)

    def rcx_branch(self, depth):
        start, end = self.label(), self.label()
        self.add("movzbl %cl,%ecx")
        self.add("and $3,%ecx")
        self.add(f"jrcxz {end}", branch=True)
        self.place(start)
        self.add("lea 1(%rax,%rcx),%rax")
        self.add(f"{self.dice.choice(['loop', 'loope', 'loopne'])} {start}", branch=True)
        self.place(end)

    def transfer(self, mnemonic, target):
        """The pointer is wiped afterwards, as it differs between runs of a movable program."""
        pushes, way = int(mnemonic == "call"), self.dice.choice(["", "%rdx", "pointer(%rip)"])
        if not way:
            self.add(f"{mnemonic} {target}", 0, pushes)
            return
        self.add(f"lea {target}(%rip),%rdx")
        self.add("mov %rdx,pointer(%rip)", 0, 1)
        self.add(f"{mnemonic} *{way}", int(way != "%rdx"), pushes, indirect=True)

    def call(self, depth):
        routine, end, pops = self.label(), self.label(), self.dice.random() < 0.3
        if pops:
            self.add("push %rax", 0, 1)
        self.transfer("call", routine)
        self.transfer("jmp", end)
        self.place(routine)
        self.add("mov $7,%edx")
        self.block(depth)
        self.add("ret $8" if pops else "ret", 1)
        self.place(end)
        self.add("mov $9,%edx")

    def string(self, depth):
        self.add("lea 3(%rbp),%rsi")
        self.add("lea 90(%rbp),%rdi")
        self.add(f"mov ${self.dice.randrange(1, 9)},%ecx")
        self.add(*self.dice.choice([("rep movsb", 1, 1), ("rep stosq", 0, 1), ("repe cmpsb", 2),
                                    ("repne scasb", 1)]), repeats=True)
        self.add("sub %rbp,%rsi")
        self.add("sub %rbp,%rdi")

    def block(self, depth):
        for _ in range(self.dice.randrange(6)):
            if self.dice.random() < 0.15:
                self.sum_flags()
            elif depth and self.dice.random() < 0.4:
                self.dice.choice([self.on_stack, self.branch, self.branch, self.rcx_branch,
                                  self.call, self.string])(depth - 1)
            else:
                self.plain()


START = """
    .globl _start
    .type _start,@function
_start:
    lea stack_top(%rip),%rsp
    lea memory(%rip),%rbp
    mov $158,%eax; mov $0x1002,%edi; mov %rbp,%rsi; syscall  # Point fs at the memory.
    lea tick(%rip),%rax; mov %rax,action(%rip); lea resume(%rip),%rax; mov %rax,action+16(%rip)
    mov $13,%eax; mov $14,%edi; lea action(%rip),%rsi; xor %edx,%edx; mov $8,%r10d; syscall
    mov $38,%eax; xor %edi,%edi; lea timer(%rip),%rsi; syscall
    {seeds}
    mov ${rounds},%r15d; xor %r14d,%r14d
.Lround:
"""
END = """
    dec %r15; jnz .Lround
    {saves}
    mov $1,%eax; mov $1,%edi; mov %rbp,%rsi; mov $400,%edx; syscall
    mov $231,%eax; xor %edi,%edi; syscall
    .size _start,.-_start
    .type tick,@function
tick:  # It overwrites all that it may.
    xor %eax,%eax; xor %ecx,%ecx; pxor %xmm1,%xmm1; std; ret
resume:
    mov $15,%eax; syscall
    .size tick,.-tick
    .data
action: .quad 0,0x4000000,0,0
timer: .quad 0,{period},0,{period}
pointer: .quad 0
memory: .fill 400
    .bss
    .fill 65536
stack_top:
    .section .note.GNU-stack,"",@progbits
"""


def generate(seed, rounds, period=0):
    """Gives the source, and the kind of each instruction iN. `period` is a timer's, in µs."""
    program = Program(seed)
    for _ in range(40):
        program.block(4)
    seeds = "; ".join(f"movabs ${program.dice.getrandbits(64)},%{name}" for name in FREE)
    saves = "; ".join(f"mov %{name},{256 + 8 * i}(%rbp)" for i, name in enumerate([*FREE, "r14"]))
    return (START.format(seeds=seeds, rounds=rounds) + "\n".join(program.lines)
            + END.format(saves=saves, period=period)), program.kinds
