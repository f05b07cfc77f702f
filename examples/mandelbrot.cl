// The Mandelbrot set as text: each work-item computes one character.

constant char shades[] = " .,:;-=+*%#@";
enum { DARKEST = sizeof shades - 2, STEPS_PER_SHADE = 2 };

kernel void draw(global char *picture) {
  size_t column = get_global_id(0), row = get_global_id(1);
  float2 place = (float2)(column, row) / (float2)(get_global_size(0) - 1, get_global_size(1) - 1);
  float2 c = mix((float2)(-2.1f, -1.15f), (float2)(0.7f, 1.15f), place);
  float2 z = c;
  int steps = 0;
  for (; steps < DARKEST * STEPS_PER_SHADE && dot(z, z) < 4; steps++)
    z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
  picture[row * get_global_size(0) + column] = shades[steps / STEPS_PER_SHADE];
}
