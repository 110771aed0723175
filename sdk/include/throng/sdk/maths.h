/* Maths that gives the same bits on every processor.
 *
 * The C library's sin, exp and log choose their code by processor, and the choices round
 * differently. These use SLEEF's `cinz` functions, which do not. sqrt, floor, fmod and fabs from
 * <math.h> are exact, and safe to use as they are. */
#ifndef THRONG_SDK_MATHS_H
#define THRONG_SDK_MATHS_H

#include <math.h>
#include <throng/base.h>

THRONG_BEGIN_C

#define THRONG_PI 3.14159265358979323846

double throng_sin(double x);
double throng_cos(double x);
double throng_atan2(double y, double x);
double throng_exp(double x);
double throng_log(double x);
double throng_pow(double x, double y);
double throng_hypot(double x, double y);

/* NaN wins and -0 is below +0, so the order of the operands never matters. */
static inline double throng_min(double a, double b) {
    return isnan(a) || a < b || (a == b && signbit(a)) ? a : b;
}

static inline double throng_max(double a, double b) {
    return isnan(a) || a > b || (a == b && !signbit(a)) ? a : b;
}

THRONG_END_C

#endif
