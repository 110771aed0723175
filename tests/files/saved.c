/* Each kind of file, as people type and save it, gives the clean file's world or names the cause.
 */
#include "files/forms.h"
#include "files/town.h"

SUITE(saved);

#define NO_BREAK "\u00a0"

/* In one file of the town, `was` becomes `is` throughout; or with a null `was`, the whole file. */
typedef struct edit {
    int file;
    const char *was, *is;
} edit_t;

static const char *replace(const char *text, const char *was, const char *is) {
    const char *at = strstr(text, was);
    return at ? format("%.*s%s%s", (int)(at - text), text, is, replace(at + strlen(was), was, is))
              : text;
}

static outcome_t run_edited(edit_t edit) {
    const char *clean = TOWN[edit.file].text;
    cr_assert(!edit.was || strstr(clean, edit.was), "there is no '%s' to replace", edit.was);
    write_town();
    write_file(TOWN[edit.file].path, edit.was ? replace(clean, edit.was, edit.is) : edit.is);
    return TRY(LAUNCH);
}

static const char *clean_hash(void) {
    write_town();
    const outcome_t outcome = RUN(LAUNCH);
    cr_expect_str_empty(outcome.err);
    return hash_of(outcome);
}

static void expect_harmless(const edit_t *edits, size_t count) {
    const char *clean = clean_hash();
    for (size_t i = 0; i < count; i++) {
        const outcome_t outcome = run_edited(edits[i]);
        cr_expect(outcome.status == 0 && strcmp(hash_of(outcome), clean) == 0, "with '%s':\n%s",
                  edits[i].is, outcome.err);
    }
}

Test(saved, encodings_and_line_ends_change_nothing) {
    const char *clean = clean_hash();
    for (size_t form = 0; form < ALL_FORMS; form++) {
        for (size_t i = 0; i < COUNT(TOWN); i++)
            cr_assert(save_as(TOWN[i].path, TOWN[i].text, FORMS[form]));
        cr_expect_str_eq(hash_of(RUN(LAUNCH)), clean, "form %zu", form);
    }
}

Test(saved, launches_may_be_typed_freely) {
    const edit_t edits[] = {
        {INI, "\n", "  ; a note\n\t "},
        {INI, "\n", NO_BREAK "# a note\n\u200b"},
        {INI, "\n", format(" ; %s\n", repeat("long ", 99))},
        {INI, " = ", NO_BREAK "=\u202f"},
        {INI, " = ", "\t:\t"},
        {INI, "[", BYTE_ORDER_MARK "\f["},
        {INI, "[run]", BYTE_ORDER_MARK BYTE_ORDER_MARK "[ RUN ];c"},
        {INI, "Orléans", "“Orléans” ; c"},
        {INI, "Orléans", "‘Orléans’"},
        {INI, "Orléans", "\"Orléans\";c"},
        {INI, "Orléans", "«Orléans»"},
        {INI, "Orléans", "«" NO_BREAK "Orléans" NO_BREAK "»"},
        {INI, "résumé", "RÉSUMÉ"},
        {INI, "résumé", "re\u0301sume\u0301"},
        {INI, "true", "Yes"},
        {INI, "true", "1"},
        {INI, "storage = entity", "Storage = ENTITY"},
        {INI, "[swap]\n1 = scheduler ordered", "[Swap]\n1 = Scheduler\tOrdered"},
        {INI, "the town.toml", "\u202a\"..\\my café\\the town.toml\"\u202c"},
    };
    expect_harmless(edits, COUNT(edits));
}

Test(saved, models_and_scripts_may_be_typed_freely) {
    static const edit_t EDITS[] = {
        {TOML, "\n", " # “a note”\n\t  "},
        {TOML, " = ", NO_BREAK "=\u2009"},
        {TOML, "[[spawn]]\ncomponents", BYTE_ORDER_MARK "[[Spawn]]\nCOMPONENTS"},
        {TOML, "kind = 'network'", "Kind = 'Network'"},
        {TOML, "0.25, ", "0.25," NO_BREAK},
        {BASE, "'f64'", "'F64'"},
        {BASE, "[components.", "[Components."},
        {SCRIPT, "  ", "\t"},
        {SCRIPT, " ", NO_BREAK},
        {SCRIPT, " ", "\u200b\u202f"},
        {SCRIPT, "\n", " # it’s a note\n\n" BYTE_ORDER_MARK},
    };
    expect_harmless(EDITS, COUNT(EDITS));
}

Test(saved, tables_may_come_from_any_program) {
#define HEADER "name,âge,pay,alive\n"
#define SHEET(ZOE, ADA)                                                                            \
    "name;âge;pay;alive\nZoë;36;" ZOE ";TRUE\n\"Li, \"\"C\"\"\";9;-2,25;FALSE\nAda;28;" ADA ";1\n"
    static const edit_t EDITS[] = {
        {PEOPLE, HEADER, "NAME,ÂGE,Person.Pay,\" Alive \"\n"},
        {PEOPLE, HEADER, "name,\"âge\n\",\"\npay\",alive\n"},
        {PEOPLE, HEADER, "\"name\n\",âge,pay,alive\n"},
        {PEOPLE, HEADER, "\"A\ntitle\"\n\"\n\nname\",\"âge\n\",pay,alive\n"},
        {PEOPLE, HEADER, "\"A title with a stray quote\n" HEADER},
        {PEOPLE, HEADER, "\"A title with a stray quote\n\"name\n\",âge,pay,alive\n"},
        {LINKS, NULL, "\"source\n\";\"target\n\"\nZoë;Ada\nLi, \"C\";Ada\n"},
        {PEOPLE, HEADER, "\"\nname\n\",âge,pay,alive\n"},
        {PEOPLE, HEADER, "\"A title with\nname\nand\npay\nin it\"\n" HEADER},
        {PEOPLE, HEADER, "Name,\"a stray quote\n" HEADER},
        {PEOPLE, HEADER, "Name,Survey of the town\n\"name\n\",âge,pay,alive\n"},
        {LINKS, "source,target\n", "Source,Census 2020\n\nsource,\"target\n\"\n"},
        {PEOPLE, "âge", "a\u0302ge"},
        {PEOPLE, HEADER, "# " HEADER},
        {PEOPLE, HEADER, "# " HEADER HEADER},
        {PEOPLE, HEADER, "Pay\n\n" HEADER},
        {PEOPLE, HEADER, "People, pay, 2026,\n,,,\n" HEADER},
        {PEOPLE, HEADER, "Name,Survey of the town\n" HEADER},
        {PEOPLE, HEADER, BYTE_ORDER_MARK BYTE_ORDER_MARK "sep=,\n" HEADER},
        {PEOPLE, "\n", ",\n" NO_BREAK "\n"},
        {PEOPLE, "\n", ",notes\n"},
        {PEOPLE, "true\n", "true,\n"},
        {PEOPLE, "true\n", "WAHR\n"},
        {PEOPLE, "false\n", "Faux\n"},
        {PEOPLE, "true\n", "true\n# checked,,,\n"},
        {PEOPLE, "true\n", "true\n  # checked, twice\n"},
        {PEOPLE, HEADER, "\"Pay\nin the town\"\n" HEADER},
        {LINKS, NULL, "source,target,\"met,\nand when\"\nZoë,Ada,\n\"Li, \"\"C\"\"\",Ada,1\n"},
        {PEOPLE, "\n\"", "\n" NO_BREAK "\""},
        {PEOPLE, "1234.5", "\"1,234.5\""},
        {PEOPLE, "1200000", "\"1,200,000\""},
        {PEOPLE, "1200000", "1'200'000.00"},
        {PEOPLE, NULL, SHEET("1234,5", "1,2E+06")},
        {PEOPLE, NULL, SHEET("1.234,50", "1.200.000")},
        {PEOPLE, NULL, "sep=;\n" SHEET("1" NO_BREAK "234,5", "1\u202f200\u202f000")},
        {LINKS, "Zoë", "Zoe\u0308"},
        {LINKS, "Zoë", "Zo\xeb"},
        {LINKS, "source,target\n", "Source,Census 2020\n\nSOURCE, Target\n"},
        {LINKS, NULL, "# From\tTo\tweight\nZoë\tAda\t1\n\t\t\nLi, \"C\"\tAda\t2\n"},
        {LINKS, NULL, "sep=:\nsource:target\nZoë:Ada\nLi, \"C\":Ada\n"},
    };
    expect_harmless(EDITS, COUNT(EDITS));
}

Test(saved, what_is_ambiguous_or_foreign_names_its_line_and_cause) {
    static const struct {
        edit_t edit;
        int line;
        const char *words;
    } CASES[] = {
        {{INI, "12\n", "1.000\n"}, 8, "decimals or thousands"},
        {{INI, "1250.5", "1250,5"}, 7, "without commas"},
        {{INI, "0.5\n[", "0,5\n["}, 4, "such as 0.5"},
        {{INI, "Orléans", "#ff0000"}, 6, "the value or a comment"},
        {{INI, "Orléans", "Orl\xc3\xa9\xe9"}, 6, "partly in UTF-8"},
        {{TOML, "'Zürich'", "“Zürich”"}, 5, "type plain quotes"},
        {{TOML, "false", "FALSE"}, 8, "in lower case"},
        {{TOML, "false", "yes"}, 8, "in lower case"},
        {{TOML, "false", "no"}, 8, "in lower case"},
        {{TOML, "10.5", "10,5"}, 6, "or 0.5"},
        {{TOML, "10.5", "10.5 ; c"}, 6, "start a comment with #"},
        {{TOML, "'the links.csv'", "\".\\links.csv\""}, 11, "write a path with /"},
        {{BASE, "'âge'", "'âge" NO_BREAK "'"}, 4, "no-break or invisible space"},
        {{SCRIPT, "'Zoë'", "‘Zoë’"}, 3, "word processor"},
        {{SCRIPT, "âge", "a\u0302ge"}, 5, "an accent as a character of its own"},
        {{PEOPLE, "1200000", "1200000,true\n" BYTE_ORDER_MARK HEADER "Bo,1,2"},
         5,
         "repeats the header"},
        {{PEOPLE, NULL, "\"\nname\"\n\"\nZoë\"\n\"\nname\"\n"}, 5, "repeats the header"},
        {{PEOPLE, NULL, "\"Mother\nname\n(full)\"\nZoë\n"}, 1, "no line names"},
        {{PEOPLE, NULL, "name,âge,\"pay\nZoë,1,2\n"}, 1, "never closes"},
        {{PEOPLE, NULL, "name,pay,town\nZoë,7,\nAda,1,500,\n"}, 3, "more cells than line 2"},
        {{PEOPLE, NULL, "name,pay\nZoë,\"1,234\"\nAda,0.5\n"}, 2, "decimals or thousands"},
        {{PEOPLE, NULL, "name;pay\nZoë;0,5\nAda;1,200,000\n"}, 3, "use one mark"},
        {{PEOPLE, NULL, "pay\n1,5\n"}, 2, "set decimal"},
        {{PEOPLE, "1234.5", "1 23.5"}, 2, "not a number"},
        {{PEOPLE, "1234.5", "25%"}, 2, "is a percentage"},
        {{INI, "1250.5", "1250.5; a note"}, 7, "a blank before a comment"},
        {{PEOPLE, "36", "1.23457E+11"}, 2, "loses its last digits"},
        {{LINKS, NULL, "PK\3\4\xc3\xa9\xff"}, 1, "encoding"},
    };
    for (size_t i = 0; i < COUNT(CASES); i++)
        expect_error(run_edited(CASES[i].edit), 2,
                     format("%s:%d: ", TOWN[CASES[i].edit.file].path, CASES[i].line),
                     CASES[i].words);
}

Test(saved, text_keeps_its_spelling_with_a_warning) {
    const outcome_t outcome = run_edited((edit_t){PEOPLE, "Zoë", "Zoe\u0308"});
    expect_text(expect_done(outcome).err, "people.csv:2: warning: text has an accent");
    expect_text(RUN(LAUNCH, "--dump", "d.csv", "--param", "city=Orle\u0301ans").err,
                "ans: warning: text has an accent");
    expect_text(read_file("d.csv"), "\n1,person friends,\"Zoe\u0308\",\"Genève\"");
}

Test(saved, a_guess_gets_a_warning) {
    static const char *const CASES[][2] = {
        {"name\tx\na\t980\nb\t1.500\n", "p.csv:3: warning: the '.' in '1.500'"},
        {"x\n1.500\n", "p.csv:2: warning: the '.' in '1.500'"},
        {"name,x\na,1\nb,2\nTotal,3\n", "p.csv:4: warning: this row is named like a total"},
        {"name;x\na;1\nSUMME:;1\nMean;1\nSource;\n", "p.csv:3: warning: this row is named like"},
        {"name;x\na;1\nSource: the census;\nof 2020;\n", "p.csv:3: warning: from here on"},
        {"name,x\na,1\nTotal,2\nb,3\n", NULL},
        {"name\tx\na\t1.500\nb\t0.5\n", NULL},
        {"name,x\na,1.500\nb,\nc,2\n", NULL},
    };
    write_file("m.toml",
               "spawn = [{ components = ['a'], from = 'p.csv' }]\n[components.a]\n"
               "name = { type = 'str', default = '' }\nx = { type = 'f64', default = 0 }");
    for (size_t i = 0; i < COUNT(CASES); i++) {
        write_file("p.csv", CASES[i][0]);
        const char *said = RUN("m.toml").err;
        cr_expect(CASES[i][1] ? strstr(said, CASES[i][1]) == said : !*said, "%zu: %s", i, said);
    }
}

Test(saved, a_stated_decimal_mark_settles_thousands_and_single_columns) {
    static const char *const CASES[][3] = {
        {"decimal = ','", "x\n1,5\n1.234\n", "1235.5"},
        {"decimal = '.'", "n,x\n\"1,000\",\"2,000\"\n5,1.234\n", "3006.234"},
        {"", "sep=;\nx\n1,5\n", "1.5"},
        {"", "n,x\n\"1,000,000\",0.5\n\"2,000\",\"3,000\"\n", "1005000.5"},
    };
    for (size_t i = 0; i < COUNT(CASES); i++) {
        write_file("m.toml", format("components.a = { n = 'i32', x = 'f64' }\n"
                                    "metrics.off = 'abs(sum(a.n + a.x) - %s)'\n"
                                    "[[spawn]]\ncomponents = ['a']\nfrom = 'p.csv'\n%s\n",
                                    CASES[i][2], CASES[i][0]));
        write_file("p.csv", CASES[i][1]);
        cr_expect_lt(metric_of(RUN("m.toml", "--ticks", "0"), "off"), 1e-9, "case %zu", i);
    }
}

Test(saved, options_take_any_letter_case) {
    const char *clean = clean_hash();
    write_file(LAUNCH, "[run]\nmodel = the town.toml\n");
    cr_expect_str_eq(hash_of(RUN(LAUNCH, "--set", "RUN.Ticks=3", "--set", "Run.DT = 0.5", "--set",
                                 "Host.Storage=Disk", "--set", "EXECUTOR.JOBS.BATCH=2", "--set",
                                 "PARAMS.City=Orléans", "--param", "RÉSUMÉ=1250.5", "--param",
                                 "Extra=12", "--param", "BUSY=TRUE")),
                     clean);
    expect_error(TRY(LAUNCH, "--param", "city=Orl\351ans"), 2, "--param ", "not UTF-8");
}

#define SWEEP(...) THRONG("sweep", LAUNCH, "--seeds", "1", "--ticks", "1", __VA_ARGS__)

Test(saved, a_sweep_takes_any_letter_case_and_resumes_after_its_model_is_saved_again) {
    write_town();
    expect_done(SWEEP("--param", "extra=1,2", "--out", "out"));
    const char *table = read_file("out/sweep.csv");
    for (int file = INI; file <= SCRIPT; file++)
        cr_assert(save_as(TOWN[file].path, TOWN[file].text, FORMS[0]));
    expect_done(SWEEP("--param", "EXTRA=1,2", "--out", "out"));
    cr_expect_str_eq(read_file("out/sweep.csv"), table);
    expect_error(SWEEP("--param", "extra=1", "--param", "Extra=2", "--out", "b"), 2,
                 "--param Extra", "swept twice");
    expect_error(SWEEP("--param", "extra=1,000", "--out", "b"), 2, "--param ", "write 1000");
}

Test(saved, a_record_replays_after_an_editor_has_saved_it) {
    write_town();
    const char *hash = hash_of(RUN(LAUNCH, "--out", "out")), *record = read_file("out/run.json");
    for (size_t form = 0; form < ALL_FORMS; form++) {
        cr_assert(save_as("out/run.json", record, FORMS[form]));
        cr_expect_str_eq(hash_of(expect_done(THRONG("replay", "out", "--json"))), hash);
    }
}
