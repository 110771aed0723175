#include <throng/sdk/maths.h>

#include <sleef.h>
#include <throng/sdk/random.h>

double throng_sin(double x) { return Sleef_cinz_sind1_u10purec(x); }
double throng_cos(double x) { return Sleef_cinz_cosd1_u10purec(x); }
double throng_atan2(double y, double x) { return Sleef_cinz_atan2d1_u10purec(y, x); }
double throng_exp(double x) { return Sleef_cinz_expd1_u10purec(x); }
double throng_log(double x) { return Sleef_cinz_logd1_u10purec(x); }
double throng_pow(double x, double y) { return Sleef_cinz_powd1_u10purec(x, y); }
double throng_hypot(double x, double y) { return Sleef_cinz_hypotd1_u05purec(x, y); }

/* Box and Muller's transform, which unlike a rejection method takes a fixed number of draws. */
double throng_random_normal(throng_random_t *random, double mean, double deviation) {
    const double radius = sqrt(-2 * throng_log(1 - throng_random_unit(random)));
    const double angle = 2 * THRONG_PI * throng_random_unit(random);
    return mean + deviation * (radius * throng_cos(angle));
}
