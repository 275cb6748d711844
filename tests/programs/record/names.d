module names;

pragma(inline, true) ulong step(ulong value)
{
    return value % 1000003 * 6364136223846793005 + 1;
}

pragma(inline, false) ulong churn(ulong count)
{
    ulong value = 1;
    while (count--)
        value = step(value);
    return value;
}

int main(string[] words)
{
    return churn(40000000 * words.length) == 0;
}
