/* report.html: one file, with no script and nothing to fetch. */
#include "recorder.h"

#include <inttypes.h>
#include <throng/sdk/number.h>
#include <throng/sdk/value.h>

static const char HEAD[] =
    "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n"
    "<style>\n"
    "body{font:15px/1.5 system-ui,sans-serif;color:#1c2430;background:#f5f6f8;max-width:1100px;"
    "margin:0 auto;padding:24px;overflow-wrap:anywhere}\n"
    "h1{margin:0}h2{font-size:18px;margin:28px 0 10px}p,dt{color:#566170}p{margin:4px 0}\n"
    ".plots{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(420px,100%),1fr));gap:"
    "16px}\n"
    "figure{margin:0;padding:12px;background:#fff;border:1px solid #dde1e6;border-radius:6px;"
    "box-sizing:border-box}.map{max-width:100%;margin-bottom:16px}\n"
    "figcaption{display:flex;justify-content:space-between;gap:16px}\n"
    "svg{width:100%;display:block}text{font-size:12px;fill:#566170}\n"
    ".grid{stroke:#eceef1}.frame{fill:none;stroke:#b9c0c9}\n"
    ".line,.dots{fill:none;stroke:currentColor;stroke-linecap:round;stroke-linejoin:round}\n"
    ".line{color:#0072b2;stroke-width:2}.key{margin-right:12px}.key::before{content:'\\25cf  '}\n"
    ".kind0{color:#0072b2}.kind1{color:#d55e00}.kind2{color:#009e73}.kind3{color:#b8579a}"
    ".kind4{color:#a87800}.kind5{color:#666}\n"
    "dl{display:grid;grid-template-columns:fit-content(40%) 1fr;gap:2px 24px}dd{margin:0}\n"
    "</style>\n<title>";

static void write_value(FILE *out, throng_value_t value) {
    char number[THRONG_NUMBER_MAX];
    if (value.type != THRONG_STR) throng_number_format(value, number);
    html_text(out, value.type == THRONG_STR ? value.as.text.data : number);
}

static void write_metrics(const recorder_t *recorder, FILE *out) {
    if (recorder->metric_count == 0) return;
    fputs("<h2>Metrics, by tick</h2>\n<div class=\"plots\">\n", out);
    for (const metric_t *metric = recorder->metrics;
         metric < recorder->metrics + recorder->metric_count; metric++) {
        fputs("<figure><figcaption>", out);
        html_text(out, metric->name);
        fputs("<b title=\"at the last tick\">", out);
        write_value(out, metric->value);
        fputs("</b></figcaption>\n", out);
        series_plot(out, &metric->series, metric->name);
        fputs("</figure>\n", out);
    }
    fputs("</div>\n", out);
}

static void write_settings(const throng_host_t *host, FILE *out) {
    fprintf(out, "<h2>Settings</h2>\n<dl><dt>seed<dd>%" PRIu64 "\n", host->world->clock->seed);
    const throng_parameter_t *parameter;
    for (uint32_t i = 0; (parameter = host->world->parameter(host->world, i)); i++) {
        fputs("<dt>", out);
        html_text(out, parameter->name);
        fputs("<dd>", out);
        write_value(out, parameter->value);
    }
    fprintf(out, "\n<dt>threads<dd>%u\n<dt>vectors<dd>%s\n<dt>plugins<dd>", host->threads,
            host->vector);
    const throng_plugin_info_t *plugin;
    for (uint32_t i = 0; (plugin = host->plugin(host, i)); i++) {
        fputs(i ? ", " : "", out);
        html_text(out, plugin->name);
    }
    fprintf(out, "\n<dt>Throng<dd>%s\n</dl>\n", host->version);
}

throng_status_t report_write(const recorder_t *recorder, FILE *out, throng_error_t *err) {
    const throng_world_t *world = recorder->host->world;
    const char *name = recorder->model->name(recorder->model_self);
    fputs(HEAD, out);
    html_text(out, name);
    fputs("</title></head>\n<body><h1>", out);
    html_text(out, name);
    fprintf(out,
            "</h1>\n<p>%" PRIu64 " entities at tick %" PRIu64
            ", after %.3g s. World hash <code>%016" PRIx64 "</code>.</p>\n",
            world->entity_count(world), world->clock->tick, world->clock->seconds, recorder->hash);
    write_metrics(recorder, out);
    THRONG_TRY(maps_write(recorder->host, out, err));
    write_settings(recorder->host, out);
    fputs("</body></html>\n", out);
    return THRONG_OK;
}
