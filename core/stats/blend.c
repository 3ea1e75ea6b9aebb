/* The tail is the integral of M(z) e^(-z sum) / (2 pi i z), where M(z) = (1 - z + q z^2)^-count and
 * q = weight (1 - weight). The path is a parabola through the saddle point, along which the
 * integrand falls like a bell, so some twenty steps of the trapezoid rule give six digits. */
#include "stats/blend.h"
#include "base.h"

#include <math.h>

static const double NEGLIGIBLE = 1e-10;
/* Below this mean a score, the tail is 1 to twelve digits. */
static const double LEAST_MEAN = 1e-12;

double fm_blend_slope(double mean, double weight) {
  double q = weight * (1 - weight);
  return 2 * (mean - 1) / (mean - 2 * q + hypot(mean * (1 - 2 * weight), 2 * q));
}

double fm_ln_blend_tail(size_t count, double sum, double weight) {
  double n = (double)count, heavy = MAX(weight, 1 - weight), light = 1 - heavy;
  if (!count || sum <= LEAST_MEAN * n) return 0;
  /* The path keeps clear of the pole at 0. To its left, the integral is the tail less 1. */
  double clear = MIN(2 / (sqrt(n) * hypot(heavy, light)), 0.5 / heavy);
  double slope = fm_blend_slope(sum / n, weight);
  slope = sum >= n ? MAX(slope, clear) : MIN(slope, -clear);

  /* The means of the two parts under the tilt. 1 / near is how far the nearest pole of M is. */
  double near = heavy / (1 - heavy * slope), far = light / (1 - light * slope);
  double square = near * near + far * far;
  double bend = (near * near * near + far * far * far) / (3 * square);
  double step = MIN(0.6 / sqrt(n * square), MIN(1 / near, fabs(slope)) / 3.5);

  double total = 0.5 / slope, size = 1;
  for (int i = 1; size > NEGLIGIBLE; i++) {
    double y = i * step, x = bend * y * y;
    double real = (1 - near * x) * (1 - far * x) - near * far * y * y;
    double imaginary = -y * (near * (1 - far * x) + far * (1 - near * x));
    double angle = -n * atan2(imaginary, real) - y * sum;
    size = exp(-n / 2 * log(real * real + imaginary * imaginary) - x * sum);
    /* Times dz / (i z dy), which is (1 - 2 i bend y) / z. */
    double z_real = slope + x, turn = 2 * bend * y;
    total += size * (cos(angle) * (z_real - turn * y) + sin(angle) * (y + turn * z_real)) /
             (z_real * z_real + y * y);
  }
  double ln_peak = -n * (log1p(-heavy * slope) + log1p(-light * slope)) - slope * sum;
  total *= step / M_PI;
  return slope > 0 ? ln_peak + log(total) : log1p(exp(ln_peak) * total);
}
