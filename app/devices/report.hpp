#pragma once

#include "app/devices/selftest.hpp"

/// Devices and their self-tests as text, for the terminal and for a bug report.
namespace orrery {

/// Memory, precision and driver; or why the device is unusable, with a hint.
std::string device_details(const DeviceInfo& device);

/// The same, preceded by the device's label.
std::string line_for(const DeviceInfo& device);

std::string selftest_heading(const DeviceInfo& device);
std::string line_for(const SelftestRow& row);
std::string selftest_summary(const std::vector<SelftestRow>& rows);

/// Describes the program, the system, the libraries tried, the environment variables and the devices.
std::string machine_report();

/// The machine report and the self-test of each usable GPU.
std::string full_report(const std::vector<SelftestRow>& rows);

}  // namespace orrery
