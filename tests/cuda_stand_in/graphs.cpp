// The stand-in's graphs: a chain of kernels, each of which keeps the arguments that it was added with.

#include <cstddef>
#include <list>
#include <vector>

#include "block.hpp"
#include "report.hpp"

namespace {

constexpr int invalid_value = 1;

struct KernelNode {
    stand_in::Module* function;
    unsigned grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes;
    void **parameters, **extra;
    void *kernel, *context;
};

struct Node {
    KernelNode launch;
    std::vector<std::byte> arguments;
};

using Graph = std::list<Node>;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names.
extern "C" {

int cuLaunchKernel(stand_in::Module*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*,
                   void**, void**);

int cuGraphCreate(void** graph, unsigned flags) {
    const stand_in::DriverCall call;
    if (flags != 0) return invalid_value;
    *graph = new Graph;
    return 0;
}

int cuGraphAddKernelNode_v2(void** node, void* any_graph, void* const* before, std::size_t count,
                            const void* any_launch) {
    const stand_in::DriverCall call;
    auto& graph = *static_cast<Graph*>(any_graph);
    const auto& launch = *static_cast<const KernelNode*>(any_launch);
    const bool continues_the_chain = graph.empty() ? count == 0 : count == 1 && before[0] == &graph.back();
    if (!continues_the_chain || launch.kernel != nullptr || launch.context != nullptr) return invalid_value;
    const auto* arguments = static_cast<const std::byte*>(launch.parameters[0]);
    graph.push_back({launch, {arguments, arguments + launch.function->argument_bytes}});
    *node = &graph.back();
    return 0;
}

int cuGraphInstantiateWithFlags(void** instance, void* graph, unsigned long long) {
    const stand_in::DriverCall call;
    *instance = new Graph(*static_cast<Graph*>(graph));
    return 0;
}

int cuGraphDestroy(void* graph) {
    const stand_in::DriverCall call;
    delete static_cast<Graph*>(graph);
    return 0;
}

int cuGraphExecDestroy(void* instance) {
    return cuGraphDestroy(instance);
}

int cuGraphLaunch(void* instance, void* stream) {
    const stand_in::DriverCall call;
    for (auto& [launch, arguments] : *static_cast<Graph*>(instance)) {
        void* parameter = arguments.data();
        const int status =
            cuLaunchKernel(launch.function, launch.grid_x, launch.grid_y, launch.grid_z, launch.block_x, launch.block_y,
                           launch.block_z, launch.shared_bytes, stream, &parameter, launch.extra);
        if (status != 0) return status;
    }
    return 0;
}
}
// NOLINTEND(readability-identifier-naming)
