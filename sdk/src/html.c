#include <throng/sdk/html.h>

#include <string.h>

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
    ".line{color:#0072b2;stroke-width:2}.band{fill:currentColor;stroke:currentColor;opacity:.18}"
    ".key{display:inline-block;margin-right:12px}.key::before{content:'\\25cf  '}\n"
    ".kind0{color:#0072b2}.kind1{color:#d55e00}.kind2{color:#009e73}.kind3{color:#b8579a}"
    ".kind4{color:#a87800}.kind5{color:#666}\n"
    "dl{display:grid;grid-template-columns:fit-content(40%) 1fr;gap:2px 24px}dd{margin:0}\n"
    "table{border-collapse:collapse;background:#fff;overflow-wrap:normal}.wide{overflow-x:auto}"
    "th,td{padding:4px 12px;border:1px solid #dde1e6;text-align:right}\n"
    "</style>\n<title>";

void throng_html_text(FILE *out, const char *text) {
    for (; *text; text++) {
        if (strchr("&<>\"'", *text))
            fprintf(out, "&#%d;", *text);
        else
            fputc(*text, out);
    }
}

void throng_html_open(FILE *out, const char *title) {
    fputs(HEAD, out);
    throng_html_text(out, title);
    fputs("</title></head>\n<body><h1>", out);
    throng_html_text(out, title);
    fputs("</h1>\n", out);
}

void throng_html_close(FILE *out) { fputs("</body></html>\n", out); }
