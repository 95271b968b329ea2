// Payne-Hanek reduction of an angle of any size to a quadrant and a remainder. The angle is an integer times a power of
// two, so only a short run of the bits of 2/pi affects the result.

// The bits of 2/pi, after 32 zeros.
const uvec4 two_over_pi[10] = uvec4[](
    uvec4(0x00000000u, 0xA2F9836Eu, 0x4E441529u, 0xFC2757D1u), uvec4(0xF534DDC0u, 0xDB629599u, 0x3C439041u, 0xFE5163ABu),
    uvec4(0xDEBBC561u, 0xB7246E3Au, 0x424DD2E0u, 0x06492EEAu), uvec4(0x09D1921Cu, 0xFE1DEB1Cu, 0xB129A73Eu, 0xE88235F5u),
    uvec4(0x2EBB4484u, 0xE99C7026u, 0xB45F7E41u, 0x3991D639u), uvec4(0x835339F4u, 0x9C845F8Bu, 0xBDF9283Bu, 0x1FF897FFu),
    uvec4(0xDE05980Fu, 0xEF2F118Bu, 0x5A0A6D1Fu, 0x6D367ECFu), uvec4(0x27CB09B7u, 0x4F463F66u, 0x9E5FEA2Du, 0x7527BAC7u),
    uvec4(0xEBE5F17Bu, 0x3D0739F7u, 0x8A5292EAu, 0x6BFB5FB1u), uvec4(0x1F8D5D08u, 0x56033046u, 0xFC7B6BABu, 0xF0CFBC20u));

// Six words of those bits, starting at a bit below 1024. Uses selects, since some drivers take seconds to compile an
// array that is indexed at run time.
void bits_of_two_over_pi(uint first_bit, out uvec4 leading, out uvec2 trailing) {
#define BY_512(k) (FLOAT64_OR((first_bit & 512u) != 0u, false) ? two_over_pi[k + 4] : two_over_pi[k])
#define BY_256(k) mix(BY_512(k), BY_512(k + 2), bvec4(FLOAT64_OR((first_bit & 256u) != 0u, false)))
#define BY_128(k) mix(BY_256(k), BY_256(k + 1), bvec4((first_bit & 128u) != 0u))
    uvec4 a = BY_128(0), b = BY_128(1), c = BY_128(2);
    a = mix(a, uvec4(a.zw, b.xy), bvec4((first_bit & 64u) != 0u));
    b = mix(b, uvec4(b.zw, c.xy), bvec4((first_bit & 64u) != 0u));
    a = mix(a, uvec4(a.yzw, b.x), bvec4((first_bit & 32u) != 0u));
    b = mix(b, b.yzww, bvec4((first_bit & 32u) != 0u));
    uint shift = first_bit % 32u;
    leading = a << shift | uvec4(a.yzw, b.x) >> 1 >> (31u - shift);
    trailing = b.xy << shift | b.yz >> 1 >> (31u - shift);
}

// The next word of the product of `digits` and a longer number, whose words come least significant first.
uint next_product_word(uvec2 digits, uint word, uint previous_word, inout uvec2 carried) {
    uvec2 high, low, carries;
    umulExtended(digits, uvec2(word, previous_word), high, low);
    uint result = uaddCarry(uaddCarry(low.x, low.y, carries.x), carried.x, carries.y);
    carried.x = uaddCarry(high.x, high.y + carries.x + carries.y + carried.y, carried.y);
    return result;
}

// Returns the remainder, from -pi/4 to pi/4, of a finite angle whose size is at least 2^22, or 1 in float32.
real reduce_large_angle(real angle, out int quarter) {
    // |angle| = (digits.y * 2^32 + digits.x) * 2^exponent
#if FLOAT64
    uvec2 halves = unpackDouble2x32(angle), digits = uvec2(halves.x, (halves.y & 0xFFFFFu) | 0x100000u);
    uint exponent = (halves.y >> 20 & 0x7FFu) - 1075u;
#else
    uvec2 digits = uvec2((floatBitsToUint(angle) & 0x7FFFFFu) | 0x800000u, 0u);
    uint exponent = (floatBitsToUint(angle) >> 23 & 0xFFu) - 150u;
#endif
    // Earlier bits give whole turns, and the product with these is the fraction of a turn.
    uvec4 leading;
    uvec2 trailing, carried = uvec2(0u);
    bits_of_two_over_pi(exponent + 30u, leading, trailing);
#if FLOAT64
    next_product_word(digits, trailing.x, trailing.y, carried);
    next_product_word(digits, leading.w, trailing.x, carried);
#endif
    uint third = next_product_word(digits, leading.z, leading.w, carried);
    uint second = next_product_word(digits, leading.y, leading.z, carried);
    uint first = next_product_word(digits, leading.x, leading.y, carried), nearest = (first + 0x20000000u) >> 30;
    const real word_unit = 2.3283064365386963e-10_r;
    real rest = real(int(first - (nearest << 30))) + (real(second) + real(third) * word_unit) * word_unit;
    quarter = angle < 0.0_r ? -int(nearest) : int(nearest);
    return rest * (angle < 0.0_r ? -1.4629180792671596e-09_r : 1.4629180792671596e-09_r);
}

