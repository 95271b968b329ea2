#include <boost/math/special_functions/gamma.hpp>

#include "models/estimation/gaussian.hpp"

namespace orrery::estimation {

double chi_square_quantile(double probability, double degrees) {
    return probability < 1 ? 2 * boost::math::gamma_p_inv(degrees / 2, probability) : HUGE_VAL;
}

}  // namespace orrery::estimation
