/* report.html, as a real browser lays it out. */
#include "support/sandbox.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

SUITE(report);

/* Opens the report in a frame of inspect.html, and gives what that finds. */
static const char *inspect(void) {
    const char *browser = getenv("THRONG_BROWSER");
    char here[4096];
    cr_assert(getcwd(here, sizeof here));
    write_file("inspect.html", read_file(SOURCE_DIR "/tests/command/inspect.html"));
    write_file("inspect.js", read_file(SOURCE_DIR "/tests/command/inspect.js"));
    return expect_done(
               process_run(WORDS(browser ? browser : "chromium", "--headless", "--disable-gpu",
                                 "--no-first-run", "--disable-quic",
                                 "--disable-background-networking", "--disable-component-update",
                                 "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
                                 "--allow-file-access-from-files", "--user-data-dir=profile",
                                 "--window-size=1200,900", "--virtual-time-budget=5000",
                                 "--dump-dom", format("file://%s/inspect.html", here),
                                 geteuid() == 0 ? "--no-sandbox" : NULL)))
        .out;
}

Test(report, it_plots_each_metric_and_every_entity_and_keeps_names_as_text) {
    write_file("m.toml", "[model]\nname = '<script>x</script>'\ninclude = ['" CONFIGS
                         "/examples/census/model.toml']\n"
                         "[params]\nnote = '<img src=x>'\n"
                         "[metrics]\n'\"><i>' = 'tick * tick'\ngap = 'sqrt(tick - 5)'\nnothing = "
                         "'0 / 0'\nhuge = '1e308 * cos(tick)'\n");
    RUN("m.toml", "--ticks", "20", "--out", "out");
    const char *found = inspect();
    expect_text(found, "title &lt;script&gt;x&lt;/script&gt;;");
    expect_text(found, "injected 0;");
    expect_text(found, "plot people: 21 points, 440 by 0;");
    expect_text(found, "plot \"&gt;&lt;i&gt;: 21 points, 440 by 200;");
    expect_text(found, "plot gap: 16 points, 330 by 200;");
    expect_text(found, "plot nothing: 0 points, 0 by 0;");
    expect_text(found, "plot huge: 21 points, 440 by 200;");
    expect_text(found, "dots 4+100;");
    expect_text(found, "overflow 0;");
}

Test(report, a_crowd_is_a_density_picture_and_a_long_run_keeps_its_spike) {
    write_file("m.toml", "[components.position]\nx = 'f32'\ny = 'f32'\n[[spawn]]\ncomponents = "
                         "['position']\ncount = 80000\n"
                         "set = { position.x = 'choose(id == 1, 0, 8 + 2 * random())', position.y "
                         "= 'choose(id == 1, 0, 8 + 2 * random())' }\n"
                         "[metrics]\nspike = 'tick == 31337'\n");
    RUN("m.toml", "--ticks", "50000", "--out", "out");
    cr_expect(strlen(read_file("out/report.html")) < 100000);
    const char *found = inspect();
    expect_text(found, " by 200;");
    expect_text(found, "picture 100 by 100, top right dark, bottom right light;");
}

Test(report, a_sweep_plots_means_in_their_confidence_bands) {
    write_file("m.toml",
               "[params]\nnote = ''\n[components.a]\nn = 'f64'\n[[spawn]]\ncomponents = ['a']\n"
               "count = 1\nset = { a.n = 'random()' }\n"
               "[metrics]\n'<i>' = 'tick * mean(a.n)'\ngap = 'sqrt(tick - 5)'\n");
    expect_done(THRONG("sweep", "m.toml", "--param", "note=<img src=x>,b", "--seeds", "1..3",
                       "--ticks", "20", "--out", "out"));
    size_t rows;
    const double *table = read_numbers("out/sweep.csv", 5, &rows);
    const double a = table[5 * 20 + 3], b = table[5 * 41 + 3], c = table[5 * 62 + 3],
                 mean = (a + b + c) / 3;
    const double margin = 4.3027 * sqrt((a * a + b * b + c * c - 3 * mean * mean) / 2 / 3);
    expect_text(read_file("out/report.html"),
                format("<td>b<td>3<td>%.7g &plusmn; %.3g<td>", mean, margin));
    const char *found = inspect();
    expect_text(found, "injected 0;");
    expect_text(found, "overflow 0;");
    expect_text(found, "band &lt;i&gt;: 440 by 200;");
    expect_text(found, "plot gap: 16 points, 330 by 200;");
}
