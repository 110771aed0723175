/* The page of a report: one file, with no script and nothing to fetch. */
#ifndef THRONG_SDK_HTML_H
#define THRONG_SDK_HTML_H

#include <stdio.h>
#include <throng/base.h>

THRONG_BEGIN_C

/* The page's styles give a colour to each of the classes kind0, kind1 and so on. */
enum { THRONG_HTML_COLOURS = 6 };

/* Writes all up to and including the heading. */
void throng_html_open(FILE *out, const char *title);
void throng_html_close(FILE *out);
/* Writes text so that it stays text, in an element or in a quoted attribute. */
void throng_html_text(FILE *out, const char *text);

THRONG_END_C

#endif
