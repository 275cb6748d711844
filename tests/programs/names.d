// With -O2: a method, a template, overloads and inlining.
module names;

import core.stdc.stdio;

struct Board
{
    ulong bits;
    pragma(inline, false) ulong shifted(int by) const { return mix(bits) << by; }
}

ulong mix(ulong x) { return x * 77 ^ 0x55; }

pragma(inline, false) T largest(T)(T a, T b) { return a > b ? a : b; }

pragma(inline, false) size_t show(string text) { return fwrite(text.ptr, 1, text.length, stdout); }

int main(string[] arguments)
{
    const n = arguments.length;
    show("first literal");
    return cast(int)(Board(n).shifted(3) + largest(n, 2UL) + largest(n * 0.5, 2.0));
}
