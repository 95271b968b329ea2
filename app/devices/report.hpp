#pragma once

#include "app/devices/selftest.hpp"

/// Devices and their self-tests as text, for the terminal and for a bug report.
namespace orrery {

/// Memory, precision and driver; or the reason why it is not usable, with the hint.
std::string facts_of(const DeviceInfo& device);

/// With its label.
std::string line_for(const DeviceInfo& device);

std::string selftest_heading(const DeviceInfo& device);
std::string line_for(const SelftestRow& row);
std::string selftest_summary(const std::vector<SelftestRow>& rows);

/// The program, the system, the libraries that were tried, the variables and the devices.
std::string machine_report();

/// That, and the self-test of each usable GPU.
std::string full_report(const std::vector<SelftestRow>& rows);

}  // namespace orrery
