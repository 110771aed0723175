#include "support/sandbox.h"

#include <math.h>
#include <stdlib.h>
#include <throng/sdk/base64.h>
#include <throng/sdk/names.h>
#include <throng/sdk/number.h>
#include <throng/sdk/random.h>
#include <throng/sdk/reader.h>

SUITE(text);

Test(text, any_double_reads_back_to_the_same_bits) {
    throng_random_t random = throng_random_for(3, 1);
    for (int i = 0; i < 100000; i++) {
        throng_value_t value = {THRONG_F64, .as.integer = (int64_t)throng_random_bits(&random)},
                       back;
        if (i % 2) value.as.real = ldexp(throng_random_unit(&random), i % 80 - 20);
        char text[THRONG_NUMBER_MAX];
        const throng_text_t written = {text, throng_number_format(value, text)};
        if (!throng_number_parse_f64(written, &back.as.real) ||
            (back.as.integer != value.as.integer && !isnan(value.as.real)))
            cr_assert_fail("%a became %s", value.as.real, text);
    }
}

Test(text, a_message_holds_nothing_that_steers_a_terminal) {
    throng_error_t err;
    throng_error_set(&err, "%s", "\033[2J \x7f \xc2\x9b \r|\t\n£é");
    cr_expect_str_eq(err.message, "?[2J ? ?? ?|\t\n£é");
}

static const char *lines_of(const void *bytes, size_t size) {
    write_bytes("file", bytes, size);
    throng_reader_t reader;
    throng_error_t err;
    const char *lines = "";
    bool got = true;
    cr_assert(throng_reader_init(&reader, "file", &err) == THRONG_OK);
    while (got && throng_reader_next(&reader, &got, &err) == THRONG_OK)
        lines = got ? format("%s[%s]", lines, reader.line.items) : lines;
    throng_reader_fini(&reader);
    return got ? format("%s", err.message) : lines;
}

#define LINES(literal) lines_of(literal, sizeof(literal) - 1)

Test(text, the_reader_decodes_what_people_save) {
    cr_expect_str_eq(LINES("a\r\n\rb\n\nc"), "[a][][b][][c]");
    cr_expect_str_eq(LINES("\x80 \x93q\x94 \xff"), "[€ “q” ÿ]");
    cr_expect_str_eq(LINES("\xfe\xff\0a\xd8\x3d\xdc\x26\0\n\xd8\x3d\0b"), "[a🐦][\ufffdb]");
    cr_expect_str_eq(LINES("a\0\r\0\n\0b\0"), "[a][b]");
    cr_expect_str_eq(LINES("\x93"
                           "CAF\xc9\x94\n\xc3\xa9"),
                     "[“CAFÉ”][é]");
    cr_expect_str_eq(LINES(""), "");
    /* The two halves of this line end lie in different buffers. */
    cr_expect(strlen(lines_of(format("%s\r\nb", repeat("a", 65535)), 65538)) ==
              65535 + strlen("[][b]"));
    expect_text(lines_of(repeat("a", THRONG_LINE_MAX + 1), THRONG_LINE_MAX + 1),
                "file:1: the line is over 16 MiB");
}

Test(text, overlong_and_surrogate_forms_are_not_utf8) {
    for (const char *const *bad =
             WORDS("\xc0\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xe2\x82", "\x80");
         *bad; bad++)
        cr_expect_not(throng_utf8_valid(*bad, strlen(*bad)));
    cr_expect(throng_utf8_valid("aé€🐦", strlen("aé€🐦")));
}

Test(text, names_match_in_any_case_and_spelling_of_accents) {
    static const char *const SAME[][2] = {{"ÂGE", "a\u0302ge"}, {"ŁÓDŹ", "łódź"},
                                          {"ΌΓΚΟΣ", "όγκος"},   {"ЁЖИК", "е\u0308жик"},
                                          {"\xff!", "\xff!"},   {"", ""}},
                             *const OTHER[][2] = {{"âge", "age"}, {"é", "è"}, {"[", "{"},
                                                  {"\xe9", "é"},  {"a", ""},  {"Ž", "Z"}};
    for (size_t i = 0; i < COUNT(SAME); i++) {
        char one[32], other[32];
        throng_spell(SAME[i][0], true, one);
        throng_spell(SAME[i][1], true, other);
        cr_expect(throng_name_same(SAME[i][0], SAME[i][1]) && strcmp(one, other) == 0, "%s", one);
        cr_expect_not(throng_name_same(OTHER[i][0], OTHER[i][1]), "%s", OTHER[i][0]);
    }
}

Test(text, a_hint_offers_a_near_name_or_the_choices) {
    throng_hint_t near = {.wrong = "Vleocity"}, far = {.wrong = "z"}, many = {.wrong = "z"};
    for (const char *const *name = WORDS("x", "velocity", "vorticity"); *name; name++) {
        throng_hint_offer(&near, *name);
        throng_hint_offer(&far, *name);
    }
    throng_hint_offer(&far, ""); /* as a withdrawn variable is called */
    for (int i = 0; i < 1000; i++) throng_hint_offer(&many, "name");
    cr_expect_str_eq(throng_hint_text(&near, ""), "did you mean 'velocity'?");
    cr_expect_str_eq(throng_hint_text(&far, ""), "choose from x, velocity, vorticity");
    expect_text(throng_hint_text(&many, ""), "name, ...");
}

Test(text, base64_is_padded_at_every_length) {
    const char *const *wanted = WORDS("", "+w==", "+/8=", "+/8A", "+/8AYQ==");
    for (size_t size = 0; wanted[size]; size++) {
        char *text = throng_base64((const uint8_t[]){0xfb, 0xff, 0, 'a'}, size);
        cr_expect_str_eq(text, wanted[size]);
        free(text);
    }
}
