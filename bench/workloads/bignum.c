/* Multiplies, divides and prints large numbers with GMP, whose assembly has no CFI. */
#include <gmp.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    mpz_t a, b, result;
    mpz_inits(a, b, result, NULL);
    for (unsigned long round = 1; round <= 1500; round++) {
        mpz_ui_pow_ui(a, 3, 40 * round);
        mpz_ui_pow_ui(b, 7, 15 * round);
        mpz_mul(result, a, b);
        mpz_add_ui(result, result, round);
        mpz_tdiv_q(result, result, b);
        mpz_gcd(a, result, b);
        free(mpz_get_str(NULL, 10, result));
    }
    printf("%zu\n", mpz_sizeinbase(result, 2));
    mpz_clears(a, b, result, NULL);
    return 0;
}
