/* Populations from CSV, and dumps that load back. */
#include "support/sandbox.h"

SUITE(csv);

/* `more` joins the spawn block, from line 7. */
static outcome_t load(const char *more) {
    write_file(
        "m.toml",
        format("[components]\nperson = { name = 'str', age = 'i32', wage = 'f64', alive = { type = "
               "'bool', default = true } }\n"
               "pet = { name = 'str', weight = 'f32', owner = 'entity', fleas = 'i64' }\ntag = {}\n"
               "[[spawn]]\nfrom = 'p.csv'\n%s\n",
               more));
    return TRY("m.toml", "--ticks", "0", "--dump", "dump.csv");
}

static outcome_t people(const char *text, const char *more) {
    write_file("p.csv", text);
    return load(format("components = ['person']\n%s", more));
}

Test(csv, files_as_people_save_them_read_the_same) {
    static const char *const FILES[] = {
        "\xef\xbb\xbfname,age,wage,alive\r\nZoë,36,1.5,true\r\n\"Li,\r\n\"\"C\"\"\",9,-2.125,false",
        "name,age,wage,alive\rZo\xeb,36,1.5,yes\r\"Li,\r\"\"C\"\"\",9,-2.125,no\r\x1a",
        "sep=;\nNAME;Age;Wage;Alive\nZoë;36;1,5;TRUE\n\"Li,\n\"\"C\"\"\";9;-2,125;FALSE\n",
        "name\tage\twage\talive\nZoë\t36\t1.5\t1\n\"Li,\n\"\"C\"\"\"\t9\t\u22122.125\t0\n",
        "Survey, 2026,,,\n\n person.name , age , wage , alive ,\n,,,,\n Zoë , 36.0 , +15e-1 , "
        ",\n\n \"Li,\n\"\"C\"\"\" , 9 , \"-2.125\", f\n\n",
        ",notes,alive,wage,age,name\n0,x,y,1.5,36,Zoë\n1,y,n,-2.125,9,\"Li,\n\"\"C\"\"\"\n",
    };
    const char *clean = hash_of(
        people("name,age,wage,alive\nZoë,36,1.5,true\n\"Li,\n\"\"C\"\"\",9,-2.125,false\n", ""));
    expect_text(
        read_file("dump.csv"),
        "1,person,\"Zoë\",36,1.5,true,,,,\n2,person,\"Li,\n\"\"C\"\"\",9,-2.125,false,,,,\n");
    for (size_t i = 0; i < COUNT(FILES); i++)
        cr_expect_str_eq(hash_of(people(FILES[i], "")), clean, "file %zu", i);

    static const unsigned short WIDE[] =
        u"\ufeffname,age,wage,alive\r\nZoë,36,1.5,true\r\n\"Li,\r\n\"\"C\"\"\",9,-2.125,false\r\n";
    write_bytes("p.csv", WIDE, sizeof WIDE - sizeof *WIDE);
    cr_expect_str_eq(hash_of(load("components = ['person']")), clean);
}

Test(csv, mistakes_name_their_line) {
    static const char *const CASES[][3] = {
        {"name,age\nA,1\nB,old\n", "p.csv:3: column 2 (person.age): ", "'old' is not a number"},
        {"age\n1.5\n", "p.csv:2: ", "not a whole number"},
        {"age\n3000000000\n", "p.csv:2: ", "does not fit in i32"},
        {"wage\n1e999\n", "p.csv:2: ", "not a number that f64 can hold"},
        {"name,age\nA,\n", "p.csv:2: ", "give the variable a default"},
        {"alive\nmaybe\n", "p.csv:2: ", "write true or false"},
        {"name,age\nA\n", "p.csv:2: ", "add the missing ones"},
        {"name,age\nChen, Li,3\n", "p.csv:2: ", "put quotes round"},
        {"name,age\nA,1\n\"B,2\nC,3\n", "p.csv:3: ", "never closes"},
        {"name,age\n\"A\"x,1\n", "p.csv:2: ", "follows a closing quote"},
        {"name,wgae\nA,1\n", "p.csv:1: ", "did you mean 'wage'?"},
        {"age,person.age\n1,1\n", "p.csv:1: ", "both give person.age"},
        {"pet.name\nRex\n", "p.csv:1: ", "add its component"},
        {"1,2\n3,4\nage,wage\n5,6\n", "p.csv:1: ", "the header is on line 3"},
        {"age;wage\n1,000;0,5\n", "p.csv:2: ", "decimals or thousands"},
        {"Ada,36\n", "p.csv:1: ", "start the file with a header"},
        {"", "p.csv:1: ", "start the file with a header"},
        {"id,age\n5,1\n5,1\n", "p.csv:3: ", "must rise"},
        {"id,age\n0,1\n", "p.csv:2: ", "must rise"},
        {"id,age\nP-1,1\n", "p.csv:2: ", "is not an id"},
        {"components,age\nperson,1\ntag,2\n", "p.csv:3: ", "a value but not the component"},
        {"components\npersn\n", "p.csv:2: ", "did you mean 'person'?"},
        {"name;wage\nA;1,5\nB;2.5\n", "p.csv:3: ", "use one mark"},
        {"name;wage\nA;7\nB;1.234\n", "p.csv:3: ", "decimals or thousands"},
        {"name,age\nA,\"1,000\"\n", "p.csv:2: ", "decimals or thousands"},
        {"name,wage\nA,\"1,23.5\"\n", "p.csv:2: ", "not a number"},
    };
    for (size_t i = 0; i < COUNT(CASES); i++)
        expect_error(people(CASES[i][0], ""), 2, CASES[i][1], CASES[i][2]);
    expect_error(people(format("age%s\n", repeat(",", 1 << 17)), ""), 2,
                 "p.csv:1: ", "over 131072 cells");
    expect_error(people("age\n1\n", format("set.person.wage = '0.%s'", repeat("3", 399))), 2,
                 "m.toml:8: ", "at most 400 characters");
    expect_error(people("age\n1\n", "columns = { yaers = 'person.age' }"), 2,
                 "m.toml:8: ", "has no column 'yaers'");
    write_file("p.csv", "name\nRex\n");
    expect_error(load("components = ['person', 'pet']"), 2,
                 "p.csv:1: ", "could be person.name or pet.name");
}

Test(csv, columns_map_skip_and_feed_set) {
    const outcome_t outcome =
        people("id;\"full \r\nyears\";wgae;pay;notes\n70;3;0;1.234;x\n5;4;0;2;y\n",
               "decimal = '.'\ncolumns = { id = '', 'full years' = 'person.age', wgae = '', pay = "
               "'wage' }\n"
               "set = { person.age = 'person.age * 10 + index' }");
    expect_text(expect_done(outcome).err, "p.csv:1: warning: column 'notes'");
    expect_text(read_file("dump.csv"),
                "\n1,person,\"\",30,1.234,true,,,,\n2,person,\"\",41,2,true,,,,\n");
}

Test(csv, a_variable_that_nothing_fills_gets_a_warning) {
    cr_expect_str_empty(expect_done(people("name,age\nA,1\n", "set = { person.wage = 1 }")).err);
    expect_text(expect_done(people("name,age\nA,1\n", "")).err,
                "p.csv:1: warning: no column gives person.wage");
}

Test(csv, only_the_first_stray_columns_are_named) {
    const char *header = "age";
    for (int i = 0; i < 103; i++) header = format("%s,other%d", header, i);
    const char *said = expect_done(people(format("%s\n1%s\n", header, repeat(",", 103)), "")).err;
    expect_text(said, "'other99' matches no variable");
    expect_text(said, "so are 3 more columns");
}

Test(csv, a_dump_loads_back_bit_for_bit) {
    write_file("p.csv", "ID,Components,person.name,age,wage,alive,pet.name,weight,owner,fleas\n"
                        "3,person,=1+1,-2147483648,-0,no,,,,\n"
                        "4,pet tag,,,,,\" a\r\nb\rc \",0.1,3,-9223372036854775808\n"
                        "9,,,,,,,,,\n"
                        "10,person pet,''x,1,5e-324,,'a,3.4028235e38,none,9007199254740993\n"
                        "9223372036854775807,person,\"\",0,nan,1,,,,\n");
    const char *hash = hash_of(load("")), *dump = read_file("dump.csv");
    cr_expect_str_eq(
        dump, "id,components,person.name,person.age,person.wage,person.alive,pet.name,pet.weight,"
              "pet.owner,pet.fleas\n"
              "3,person,\"'=1+1\",-2147483648,-0,false,,,,\n"
              "4,pet tag,,,,,\" a\r\nb\rc \",0.1,3,-9223372036854775808\n"
              "9,,,,,,,,,\n"
              "10,person pet,\"''x\",1,5e-324,true,\"''a\",3.4028235e+38,0,9007199254740993\n"
              "9223372036854775807,person,\"\",0,nan,true,,,,\n");
    write_file("p.csv", dump);
    cr_expect_str_eq(hash_of(load("")), hash);
    cr_expect_str_eq(hash_of(load("components = ['tag']")), hash);
    expect_error(load("[[spawn]]\ncomponents = ['tag']\ncount = 1"), 2,
                 "m.toml:7: ", "ids have run out");
}
