/* The expression language, through metrics. */
#include "support/sandbox.h"

#include <math.h>

SUITE(expressions);

/* Entities 1 to 1000 have a.n = 0 to 999, and the last three of all hold 1e16, 1 and -1e16. */
static const char WORLD[] =
    "params = { two = 2, half = 0.5, word = 'Ada' }\n"
    "components = { a = { n = 'i32' }, b = { x = 'f64' }, nobody = { n = 'i32' } }\n"
    "spawn = [{ components = ['a'], count = 1000, set = { a.n = 'index' } }, "
    "{ components = ['b'], count = 3, set = { b.x = 'choose(index == 1, 1, (1 - index) * 1e16)' } "
    "}]\n"
    "[metrics]\n";

static outcome_t evaluate(const char *expression) {
    write_file("m.toml", format("%sit = '''%s'''\n", WORLD, expression));
    return TRY("m.toml", "--ticks", "2");
}

Test(expressions, values) {
    static const struct {
        const char *text;
        double value;
    } CASES[] = {
        {"1 + 2 * 3 - -4", 11},
        {"(1 + 2) * 3", 9},
        {"10 - 3 - 2", 5},
        {"7 / 2", 3.5},
        {"1_000 * .5e1", 5000},
        {"-7 // 2", -4},
        {"-7 % 3", 2},
        {"7 % -3", -2},
        {"-7.5 // 2", -4},
        {"-7.5 % 2", 0.5},
        {"1 // 0.1", 9},
        {"(-9223372036854775807 - 1) % -1", 0},
        {"1 / 0", NAN},
        {"two * half + tick", 3},
        {"1 < 2 and not 2 <= 1 or false", 1},
        {"not true and false", 0},
        {"2 == 2.0", 1},
        {"true != (1 >= 2)", 1},
        {"word == \"Ada\" and word != \"Ad\"", 1},
        {"none == none", 1},
        {"abs(-3) + abs(-0.5)", 3.5},
        {"min(1, 2) + max(1.5, 0)", 2.5},
        {"clamp(7, 0, 5) + clamp(-1.0, 0, 5)", 5},
        {"floor(-0.5)", -1},
        {"sqrt(16) + hypot(3, 4) + pow(2, 10)", 1033},
        {"log(exp(0)) + sin(0) + cos(0)", 1},
        {"atan2(1, 1) * 4 == pi", 1},
        {"max(0 / 0, 1)", NAN},
        {"min(1, 0 / 0)", NAN},
        {"1 / min(0.0, -0.0) < 0", 1},
        {"false and 1 // 0 == 0", 0},
        {"true or 1 // 0 == 0", 1},
        {"choose(two > 1, 5, 1 // 0) + choose(false, 1, 0.5)", 5.5},
        {"count(a)", 1000},
        {"count(true)", 1003},
        {"count(not has(a))", 3},
        {"count(a.n >= 10)", 990},
        {"count(a where a.n < 5)", 5},
        {"count(a.n > 0 and b.x > 0)", 0},
        {"count(self != none)", 1003},
        {"sum(a.n)", 499500},
        {"sum(id where has(b))", 3006},
        {"mean(a.n)", 499.5},
        {"mean(a.n < 250)", 0.25},
        {"lowest(a.n where a.n > 7) + highest(a.n)", 1007},
        {"sum(10 // a.n where a.n > 0)", 27},
        {"count(a.n != 0 and 10 // a.n > 1)", 5},
        {"mean(pow(a.n - mean(a.n), 2))", 83333.25},
        {"sum(b.x)", 1},
        {"mean(b.x)", 1.0 / 3},
        {"sum(nobody.n)", 0},
        {"mean(nobody.n)", NAN},
        {"lowest(nobody.n)", NAN},
        {"highest(0 / a.n)", NAN},
        {"lowest(randint(3, 5)) * 10 + highest(randint(3, 5))", 35},
        {"abs(mean(uniform(2, 4)) - 3) < 0.1 and abs(mean(random()) - 0.5) < 0.05", 1},
        {"abs(count(chance(0.25)) - 250) < 60 and abs(mean(pow(normal(0, 2), 2)) - 4) < 0.8", 1},
        {"count(random() == random())", 0},
    };
    const char *model = WORLD;
    for (size_t i = 0; i < COUNT(CASES); i++)
        model = format("%sm%zu = '%s'\n", model, i, CASES[i].text);
    write_file("m.toml", model);
    for (const char *const *batch = WORDS("1", "300", "4096"); *batch; batch++) {
        const outcome_t outcome = RUN("m.toml", "--ticks", "2", "--threads", "3", "--set",
                                      format("executor.jobs.batch=%s", *batch));
        for (size_t i = 0; i < COUNT(CASES); i++) {
            const double value = metric_of(outcome, format("m%zu", i));
            cr_expect(value == CASES[i].value || (isnan(value) && isnan(CASES[i].value)),
                      "%s is %.17g", CASES[i].text, value);
        }
    }
}

Test(expressions, a_row_that_is_masked_out_does_not_draw) {
    cr_expect(metric_of(evaluate("sum(choose(false and chance(0.5), random(), 0) + random())"),
                        "it") == metric_of(evaluate("sum(random())"), "it"));
}

Test(expressions, mistakes_are_refused_before_the_run) {
    static const char *const CASES[][2] = {
        {"1 + tow", "did you mean 'two'?\n    1 + tow\n        ^\n"},
        {"mean(a.m)", "did you mean 'a.n'?"},
        {"mean(x)", "did you mean 'b.x'?"},
        {"maen(a.n)", "did you mean 'mean'?"},
        {"max(a.n)", "use highest()"},
        {"a.n", "put it inside count"},
        {"sum(a)", "is a component"},
        {"count(a.n)", "write a condition"},
        {"sum(word)", "write a number"},
        {"word", "write a number or a condition"},
        {"1 + true", "cannot take a whole number and true or false"},
        {"1 and true", "write a condition"},
        {"randint(1, 2.5)", "whole numbers"},
        {"sum(index)", "spawn block only"},
        {"1 where true", "inside an aggregate"},
        {"1 < 2 < 3", "do not chain"},
        {"2 ^ 3", "pow(a, b)"},
        {"1 = 1", "== to compare"},
        {"(1 + 2", "add ')'"},
        {"1 +", "ends too soon"},
        {"", "ends too soon"},
        {"1 2", "an operator"},
        {"1.2.3", "not a number"},
        {"9223372036854775808", "too large"},
        {"\"open", "never closes"},
        {"1 $ 2", "no meaning"},
    };
    for (size_t i = 0; i < COUNT(CASES); i++)
        expect_error(evaluate(CASES[i][0]), 2, "m.toml:5: ", CASES[i][1]);
    expect_error(evaluate(repeat("(", 50000)), 2, "m.toml:5: ", "operations deep");
    expect_error(evaluate(format("1%s", repeat("+1", 30000))), 2, "m.toml:5: ", "operations deep");
    expect_error(evaluate(repeat("-", 100000)), 2, "m.toml:5: ", "bytes long");
    cr_expect(metric_of(evaluate(format("%s1%s", repeat("(1+", 200), repeat(")", 200))), "it") ==
              201);
}

Test(expressions, faults_fail_the_run) {
    expect_error(evaluate("sum(1 // (a.n % 300 - 299))"), 1,
                 "m.toml:5: tick 2: entity 300: ", "divided by zero");
    expect_error(evaluate("9223372036854775807 + tick"), 1,
                 "m.toml:5: ", "too large for an integer");
    expect_error(evaluate("abs(-9223372036854775807 - 1)"), 1,
                 "m.toml:5: ", "too large for an integer");
    expect_error(evaluate("(-9223372036854775807 - 1) // -1"), 1,
                 "m.toml:5: ", "too large for an integer");
    expect_error(evaluate("sum(9223372036854775807 - a.n)"), 1,
                 "m.toml:5: ", "the sum is too large");
    expect_error(evaluate("floor(1e30)"), 1, "m.toml:5: ", "floor() gives an integer");
    expect_error(evaluate("randint(2, 1)"), 1, "m.toml:5: ", "swap them");
}
