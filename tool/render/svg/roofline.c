// SPDX-License-Identifier: GPL-2.0
/* Plots the roofs and the command, on logarithmic axes. */
#include <math.h>

#include "analysis/roofline/roofline.h"
#include "render/text/sections.h"
#include "util/escape.h"

#define WIDTH 860
#define HEIGHT 540
#define LEFT 80
#define RIGHT (WIDTH - 30)
#define TOP 60
#define BOTTOM (HEIGHT - 60)
#define GIGA 1e9
#define MAX_DECADES_BEYOND \
	3 /* from the ridge or the peak; a point further out is drawn at the edge */

/* Powers of ten: of FLOP a byte, and of FLOP a second. */
struct plot {
	FILE *out;
	double x_low, x_high, y_low, y_high;
};

static double within(double value, double low, double high)
{
	return fmin(fmax((log10(value) - low) / (high - low), 0), 1);
}

static double x_of(const struct plot *plot, double intensity)
{
	return LEFT + (RIGHT - LEFT) * within(intensity, plot->x_low, plot->x_high);
}

static double y_of(const struct plot *plot, double flops)
{
	return BOTTOM - (BOTTOM - TOP) * within(flops, plot->y_low, plot->y_high);
}

static bool is_placed(const struct roofline *roofline)
{
	return roofline->bound == BOUND_MEMORY || roofline->bound == BOUND_COMPUTE;
}

static struct plot frame(FILE *out, const struct roofline *roofline)
{
	double ridge = log10(roofline->ridge),
	       x = is_placed(roofline) ? log10(roofline->intensity) : ridge;
	struct plot plot = { .out = out, .y_high = ceil(log10(roofline->ceilings->flops) + 0.2) };

	x = fmin(fmax(x, ridge - MAX_DECADES_BEYOND), ridge + MAX_DECADES_BEYOND);
	plot.x_low = floor(fmin(ridge - 2, x - 0.2));
	plot.x_high = ceil(fmax(ridge + 1, x + 0.2));
	plot.y_low = floor(plot.x_low + log10(roofline->ceilings->bandwidth[LEVEL_MEMORY]));
	if (is_placed(roofline))
		plot.y_low = fmax(fmin(plot.y_low, floor(log10(roofline->flops) - 0.2)),
				  plot.y_low - MAX_DECADES_BEYOND);
	return plot;
}

static void line(const struct plot *plot, const char *class, double x1, double y1, double x2,
		 double y2)
{
	fprintf(plot->out, "<path class=\"%s\" d=\"M%.1f %.1fL%.1f %.1f\"/>\n", class, x1, y1, x2,
		y2);
}

static void draw_axes(const struct plot *plot)
{
	for (int power = (int)plot->x_low; power <= (int)plot->x_high; power++) {
		double x = x_of(plot, pow(10, power));

		line(plot, "grid", x, TOP, x, BOTTOM);
		fprintf(plot->out, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%g</text>\n",
			x, BOTTOM + 18, pow(10, power));
	}
	for (int power = (int)plot->y_low; power <= (int)plot->y_high; power++) {
		double y = y_of(plot, pow(10, power));

		line(plot, "grid", LEFT, y, RIGHT, y);
		fprintf(plot->out, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%g</text>\n",
			LEFT - 8, y + 4, pow(10, power) / GIGA);
	}
	fprintf(plot->out,
		"<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">Arithmetic intensity (FLOP a byte)</text>\n"
		"<text transform=\"translate(22 %d) rotate(-90)\" text-anchor=\"middle\">GFLOP/s</text>\n",
		(LEFT + RIGHT) / 2, HEIGHT - 16, (TOP + BOTTOM) / 2);
}

/* Neighbouring levels can be close, so each label starts further along its roof. */
static void draw_slope(const struct plot *plot, const struct ceilings *ceilings, int level)
{
	double bandwidth = ceilings->bandwidth[level], left = pow(10, plot->x_low);
	double x = x_of(plot, ceilings->flops / bandwidth), y = y_of(plot, ceilings->flops);
	double start = y_of(plot, fmin(left * bandwidth, ceilings->flops));

	line(plot, level == LEVEL_MEMORY ? "roof" : "cache", LEFT, start, x, y);
	fprintf(plot->out,
		"<text transform=\"translate(%d %.1f) rotate(%.1f)\" x=\"%d\" y=\"%d\">%s %.3g GB/s</text>\n",
		LEFT, start, atan2(y - start, x - LEFT) * 180 / M_PI, level == LEVEL_L2 ? 110 : 12,
		level == LEVEL_MEMORY ? 16 : -5, level_names[level], bandwidth / GIGA);
}

static void draw_roofs(const struct plot *plot, const struct roofline *roofline)
{
	const struct ceilings *ceilings = roofline->ceilings;
	double x = x_of(plot, roofline->ridge), y = y_of(plot, ceilings->flops), leftmost = x;

	for (int level = 0; level < NR_LEVELS; level++) {
		if (!ceilings->working_set[level])
			continue;
		draw_slope(plot, ceilings, level);
		leftmost = fmin(leftmost, x_of(plot, ceilings->flops / ceilings->bandwidth[level]));
	}
	line(plot, "cache", leftmost, y, x, y);
	line(plot, "roof", x, y, RIGHT, y);
	line(plot, "guide", x, y, x, BOTTOM);
	fprintf(plot->out,
		"<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">peak %.4g GFLOP/s</text>\n"
		"<text x=\"%.1f\" y=\"%d\">ridge %.3g</text>\n",
		RIGHT - 6, y - 7, ceilings->flops / GIGA, x + 6, BOTTOM - 8, roofline->ridge);
}

static void draw_command(const struct plot *plot, const struct roofline *roofline)
{
	double x = x_of(plot, roofline->intensity), y = y_of(plot, roofline->flops);
	bool leftwards = x > WIDTH * 0.6;

	line(plot, "guide", x, y, x, y_of(plot, roofline->roof));
	fprintf(plot->out,
		"<circle cx=\"%.1f\" cy=\"%.1f\" r=\"6\"/>\n"
		"<text class=\"point\" x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">",
		x, y, leftwards ? x - 10 : x + 10, fmin(y + 16, BOTTOM - 24),
		leftwards ? "end" : "start");
	escape_xml(plot->out, cell_phrase(roofline->command, 24).text, false);
	fprintf(plot->out, ": %s bound, %.3g GFLOP/s, headroom %.1fx</text>\n",
		roofline->bound == BOUND_MEMORY ? "memory" : "compute", roofline->flops / GIGA,
		roofline->headroom);
}

void render_roofline_svg(FILE *out, const struct roofline *roofline)
{
	struct plot plot = frame(out, roofline);

	fprintf(out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" width=\"%d\" "
		"font-family=\"sans-serif\" font-size=\"13\">\n"
		"<title>Roofline</title>\n"
		"<style>path{fill:none}.grid{stroke:#e2e2e2}.roof{stroke:#1f4e8c;stroke-width:3}"
		".cache{stroke:#7fa3d1;stroke-width:1.5}.guide{stroke:#777;stroke-dasharray:4 4}"
		"circle,.point{fill:#b3261e;font-weight:bold}</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		"<text x=\"%d\" y=\"34\" font-size=\"17\">Roofline: %s</text>\n",
		WIDTH, HEIGHT, WIDTH, LEFT, cell_ceilings(roofline).text);
	draw_axes(&plot);
	draw_roofs(&plot, roofline);
	if (is_placed(roofline))
		draw_command(&plot, roofline);
	fputs("</svg>\n", out);
}
