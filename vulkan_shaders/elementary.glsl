// Elementary functions to a few units in the last place. GLSL has none for doubles, and those for floats are loose.
// The polynomials are Chebyshev fits over the stated ranges. Constants are split so that their multiples are exact
// without a fused multiply-add, which lavapipe does not have.

// One Newton step makes an exact quotient or root exact, which `floor` and `mod` depend on. Where the step itself
// overflows or is undefined, the estimate stays.
real corrected_quotient(real a, real b, real estimate) {
    precise real change = fma(-estimate, b, a) / b;
    return abs(change) < abs(estimate) ? estimate + change : estimate;
}

real corrected_root(real x, real estimate) {
    precise real change = fma(-estimate, estimate, x) / (2.0_r * estimate);
    return abs(change) < estimate ? estimate + change : estimate;
}

#if DIVIDES_EXACTLY
real real_divide(real a, real b) { return a / b; }
real real_sqrt(real x) { return sqrt(x); }
#else
real real_divide(real a, real b) { return corrected_quotient(a, b, a / b); }
real real_sqrt(real x) { return corrected_root(x, sqrt(x)); }
#endif

Complex cis(real angle) {
    real n = roundEven(angle * 0.6366197723675814_r);
#if FLOAT64
    precise real x = angle - n * 1.5707963109016418_r - n * 1.5893254712295857e-08_r - n * 6.123233995736766e-17_r;
#else
    precise real x = angle - n * 1.5703125_r - n * 4.837512969970703e-4_r - n * 7.549789954891882e-8_r;
#endif
    int quarter = int(n);
    // Below this limit the products above are exact.
    if (abs(angle) > FLOAT64_OR(1e8_r, 8e3_r)) x = isinf(angle) ? NOT_A_NUMBER : reduce_large_angle(angle, quarter);
    real q = x * x;
#if FLOAT64
    real s = (q * 1.5916726193889336e-10_r - 2.5051112272573243e-08_r) * q + 2.755731600817155e-06_r;
    s = ((s * q - 1.984126983657571e-4_r) * q + 8.333333333330827e-3_r) * q - 0.16666666666666666_r;
    real c = (q * -1.1381754653662795e-11_r + 2.0876134024090145e-09_r) * q - 2.755731721268659e-07_r;
    c = ((c * q + 2.4801587298651292e-05_r) * q - 1.3888888888887322e-3_r) * q + 4.1666666666666664e-2_r;
#else
    real s = (q * -1.95853732e-4_r + 8.33273656e-3_r) * q - 0.166666646_r;
    real c = (q * 2.45454191e-5_r - 1.38882913e-3_r) * q + 4.16666646e-2_r;
#endif
    s = s * (q * x) + x;
    c = (c * q - 0.5_r) * q + 1.0_r;
    Complex turn = (quarter & 1) == 0 ? Complex(c, s) : Complex(-s, c);
    return (quarter & 2) == 0 ? turn : -turn;
}

#if FLOAT64
#define LN2_HIGH 0.6931471803691238_r
#define LN2_LOW 1.9082149292705877e-10_r
#define EXP_RANGE 750.0_r
#else
#define LN2_HIGH 0.693115234375_r
#define LN2_LOW 3.1946184945309415e-05_r
#define EXP_RANGE 105.0_r
#endif

// exp(r) - 1 for |r| up to 0.35.
real exp_excess(real r) {
    real p = 2.09154335980760035e-09_r;
    p = p * r + 2.51062625508790780e-08_r;
    p = p * r + 2.75572718315361310e-07_r;
    p = p * r + 2.75572528633673220e-06_r;
    p = p * r + 2.48015873269900500e-05_r;
    p = p * r + 1.98412698768403570e-04_r;
    p = p * r + 1.38888888888833318e-03_r;
    p = p * r + 8.33333333332555125e-03_r;
    p = p * r + 4.16666666666666713e-02_r;
    p = p * r + 1.66666666666666713e-01_r;
    p = p * r + 5.00000000000000000e-01_r;
    return r + r * r * p;
}

real real_exp(real any_x) {
    real x = clamp(any_x, -EXP_RANGE, EXP_RANGE);
    real n = roundEven(x * 1.4426950408889634_r);
    precise real r = x - n * LN2_HIGH - n * LN2_LOW;
    // In two factors, since ldexp may not overflow.
    int first = int(n) / 2;
    precise real result = ldexp(1.0_r + exp_excess(r), first) * ldexp(1.0_r, int(n) - first);
    return isnan(any_x) ? any_x : result;
}

real real_log(real x) {
    int exponent;
    real m = frexp(x, exponent);
    if (m < 0.7071067811865476_r) {
        m *= 2.0_r;
        exponent -= 1;
    }
    real s = (m - 1.0_r) / (m + 1.0_r), q = s * s;  // q is below 0.0295.
    real p = 7.30967172675630744e-02_r;
    p = p * q + 7.66574361793286724e-02_r;
    p = p * q + 9.09144809174154273e-02_r;
    p = p * q + 1.11111055189082944e-01_r;
    p = p * q + 1.42857143132851028e-01_r;
    p = p * q + 1.99999999999490946e-01_r;
    p = p * q + 3.33333333333333481e-01_r;
    real n = real(exponent);
    precise real result = n * LN2_HIGH + (2.0_r * s + (2.0_r * s * q * p + n * LN2_LOW));
    if (isnan(x) || x < 0.0_r) return NOT_A_NUMBER;
    return x == 0.0_r ? -INFINITE : isinf(x) ? x : result;
}

real real_sinh(real x) {
    real excess = exp_excess(x), e = real_exp(x);
    return x == 0.0_r ? x : 0.5_r * (abs(x) < 0.35_r ? excess + excess / (excess + 1.0_r) : e - 1.0_r / e);
}

real real_tanh(real x) {
    real twice = -2.0_r * abs(x);
    real excess = twice > -0.35_r ? exp_excess(twice) : real_exp(twice) - 1.0_r;
    return x == 0.0_r ? x : (x < 0.0_r ? excess : -excess) / (excess + 2.0_r);
}

real real_atan2(real y, real x) {
    real larger = max(abs(x), abs(y)), smaller = min(abs(x), abs(y));
    real t = larger == 0.0_r ? 0.0_r : isinf(smaller) ? 1.0_r : smaller / larger;
    bool turned = t > 0.41421356237309503_r;
    if (turned) t = (t - 1.0_r) / (t + 1.0_r);
    real q = t * t;  // Below 0.1716.
    real p = -1.91745435720213318e-02_r;
    p = p * q + 3.92297445366122308e-02_r;
    p = p * q - 5.08538348884283106e-02_r;
    p = p * q + 5.85813625190614654e-02_r;
    p = p * q - 6.66450998981804460e-02_r;
    p = p * q + 7.69218308734202633e-02_r;
    p = p * q - 9.09090457366906052e-02_r;
    p = p * q + 1.11111110151467143e-01_r;
    p = p * q - 1.42857142846651797e-01_r;
    p = p * q + 1.99999999999955130e-01_r;
    p = p * q - 3.33333333333333315e-01_r;
    real angle = t + t * q * p + (turned ? 0.7853981633974483_r : 0.0_r);
    if (abs(y) > abs(x)) angle = 1.5707963267948966_r - angle;
    if (x < 0.0_r) angle = 3.141592653589793_r - angle;
    return isnan(x) || isnan(y) ? NOT_A_NUMBER : y < 0.0_r ? -angle : angle;
}

// erf(x) / x for q = x^2 up to 1.
real erf_over_x(real q) {
    real p = -7.79589882700214246e-10_r;
    p = p * q + 1.37200645467776862e-08_r;
    p = p * q - 1.62084838018717052e-07_r;
    p = p * q + 1.64474247033173623e-06_r;
    p = p * q - 1.49247369074196605e-05_r;
    p = p * q + 1.20552949048397074e-04_r;
    p = p * q - 8.54832597538969182e-04_r;
    p = p * q + 5.22397760711642255e-03_r;
    p = p * q - 2.68661706432377703e-02_r;
    p = p * q + 1.12837916709450065e-01_r;
    p = p * q - 3.76126389031835429e-01_r;
    p = p * q + 1.12837916709551256e+00_r;
    return p;
}

// exp(x^2) erfc(x) for x from 1 to 6.
real scaled_erfc(real x) {
    real u = (x - 3.0_r) / (x + 3.0_r);
    real p = 3.38135514204290394e-09_r;
    p = p * u + 1.27558189496244784e-06_r;
    p = p * u + 2.01351114264474268e-06_r;
    p = p * u - 8.00978093907608002e-06_r;
    p = p * u - 1.28457800307759073e-05_r;
    p = p * u + 6.40627922604603857e-05_r;
    p = p * u + 4.52543455899100867e-05_r;
    p = p * u - 5.97062496492454446e-04_r;
    p = p * u + 7.07746466694142515e-04_r;
    p = p * u + 4.26913635696122510e-03_r;
    p = p * u - 2.43924993189150036e-02_r;
    p = p * u + 7.16658371974730757e-02_r;
    p = p * u - 1.50115936500778979e-01_r;
    p = p * u + 2.45603801712334868e-01_r;
    p = p * u - 3.26233560043037218e-01_r;
    p = p * u + 1.79001151181389956e-01_r;
    return p;
}

real real_erf(real x) {
    real a = min(abs(x), 6.0_r);
    real far = sign(x) * (1.0_r - real_exp(-a * a) * scaled_erfc(a));
    return isnan(x) ? x : a < 1.0_r ? x * erf_over_x(x * x) : far;
}

real real_pow(real a, real b) {
    if (b == 0.0_r || a == 1.0_r || (a == -1.0_r && isinf(b))) return 1.0_r;
    real size = real_exp(b * real_log(abs(a)));
    if (!(a < 0.0_r || 1.0_r / a < 0.0_r)) return size;  // The quotient finds -0.
    if (b != floor(b)) return a == 0.0_r || isinf(a) ? size : NOT_A_NUMBER;
    return 0.5_r * b == floor(0.5_r * b) ? size : -size;
}

real real_hypot(real a, real b) {
    real larger = max(abs(a), abs(b)), ratio = min(abs(a), abs(b)) / larger;
    if (isinf(a) || isinf(b)) return INFINITE;
    if (isnan(a) || isnan(b)) return NOT_A_NUMBER;
    return larger == 0.0_r ? larger : larger * sqrt(1.0_r + ratio * ratio);
}
