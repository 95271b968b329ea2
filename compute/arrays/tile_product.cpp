#include "compute/arrays/tile_product.hpp"

#include "compute/cpu/dispatch.hpp"

namespace orrery {
namespace cpu {
ORRERY_IN_EACH_INSTRUCTION_SET(void add_tile_product(const TileProduct&, Precision))
}

void add_product(const TileProduct& product, Precision precision) {
    using namespace cpu;
    ORRERY_CHOSEN(add_tile_product)(product, precision);
}

}  // namespace orrery
