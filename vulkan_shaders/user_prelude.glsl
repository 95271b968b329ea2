// The definitions that a custom kernel gets besides the project's own names.

layout(local_size_x = WORKGROUP) in;

#define THREAD ((gl_WorkGroupID.y * GROUPS_PER_ROW + gl_WorkGroupID.x) * WORKGROUP + gl_LocalInvocationID.x)

// GLSL has these for floats only.
#if FLOAT64
real exp(real x) { return real_exp(x); }
real log(real x) { return real_log(x); }
real sin(real x) { return cis(x).y; }
real cos(real x) { return cis(x).x; }
real tan(real x) { return cis(x).y / cis(x).x; }
real sinh(real x) { return real_sinh(x); }
real cosh(real x) { return (real_exp(x) + real_exp(-x)) / 2; }
real tanh(real x) { return real_tanh(x); }
real atan(real x) { return real_atan2(x, 1); }
real atan(real y, real x) { return real_atan2(y, x); }
real pow(real a, real b) { return real_pow(a, b); }
#endif
