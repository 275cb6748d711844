namespace app
{
[[gnu::always_inline]] inline unsigned long step(unsigned long value)
{
    return value % 1000003 * 6364136223846793005 + 1;
}

template <typename Count> [[gnu::noipa]] unsigned long churn(Count count)
{
    unsigned long value = 1;
    while (count--)
        value = step(value);
    return value;
}
} // namespace app

int main()
{
    return app::churn(40000000L) == 0;
}
