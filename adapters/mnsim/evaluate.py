"""Estimates the latency, energy and area of a network on resistive crossbars with MNSIM's hardware models."""

import configparser
import json
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from adapters.accuracy.digits import Crossbar, Layer, Network, accuracy
from adapters.installed.programs import INSTALLATION

from adapters.mnsim.power import charge_working_converters
from adapters.mnsim.structure import Structure, structure
from pytest_archeval.guest.kit import Job, Metrics

ADC_CHOICES = {1: 8, 4: 7, 6: 4, 8: 2, 10: 1}
DEFAULTS = {"trainings": 24, "cell_noise": 0.1, "read_noise": 0.002}


def check(job: Job) -> Metrics:
    hardware = job.design["hardware"]
    largest_sum = driven_rows(hardware) * ((1 << hardware["dac_bits"]) - 1)
    return {"dropped_bits": max(0, (largest_sum - 1).bit_length() + 1 - hardware["adc_bits"])}


def simulate(job: Job, workload: Path) -> Metrics:
    """The workload is a network, unless the design has its own. Then it is the first seed of that one's trainings."""
    setup, given = DEFAULTS | job.parameters | job.design, json.loads(workload.read_bytes())
    bits = setup["weight_bits"], setup["activation_bits"]
    config = write_config(setup["hardware"])
    if "network" not in setup:
        return costs(structure([(layer.pop("kind"), Layer(**layer)) for layer in given], *bits), config)

    widths = setup["network"]
    convolutions = tuple(filter(None, [widths["first_convolution"], widths["second_convolution"]]))
    network = Network(convolutions, tuple(filter(None, [widths["hidden"]])), *bits)
    layers = [("conv" if layer.padding else "fc", layer) for layer in network.layers]
    measured = accuracy(network, analog_array(setup), range(given["seed"], given["seed"] + setup["trainings"]))
    return costs(structure(layers, *bits), config) | {"accuracy": measured}


def driven_rows(hardware: dict[str, int]) -> int:
    return hardware["rows"] // hardware["rows_per_dac"]


def analog_array(setup: dict[str, Any]) -> Crossbar:
    hardware = setup["hardware"]
    noise = {name: setup[name] for name in ("cell_noise", "read_noise")}
    return Crossbar(driven_rows(hardware), hardware["adc_bits"], hardware["dac_bits"], differential=True, **noise)


def write_config(hardware: dict[str, Any]) -> str:
    """The installation's own file supplies the devices and the digital circuits, which are no knobs."""
    config = configparser.ConfigParser()
    config.read(INSTALLATION / "SimConfig.ini", encoding="utf-8")
    config.read_dict(
        {
            "Device level": {"Device_Type": "NVM", "Device_Level": 2},
            "Crossbar level": {"Xbar_Size": "{rows},{columns}".format_map(hardware), "Subarray_Size": hardware["rows"]},
            "Interface level": {
                "ADC_Choice": ADC_CHOICES[hardware["adc_bits"]],
                "DAC_Choice": hardware["dac_bits"],  # the same number, up to four bits
            },
            "Process element level": {
                "PIM_Type": 0,
                "Xbar_Polarity": 2,
                "Sub_Position": 0,
                "Group_Num": hardware["groups"],
                "DAC_Num": driven_rows(hardware),
                "ADC_Num": hardware["columns"] // hardware["columns_per_adc"],
            },
            "Tile level": {"PE_Num": "{tile_side},{tile_side}".format_map(hardware)},
            "Architecture level": {"Tile_Num": "64,64"},
            "Algorithm Configuration": {"NoC_enable": 0},
        }
    )
    with open("SimConfig.ini", "w") as file:
        config.write(file)
    return file.name


def costs(network: Structure, config: str) -> Metrics:
    # The hardware models import these two and never use them. PyTorch alone would be a gigabyte to install.
    sys.modules.update({name: ModuleType(name) for name in ("torch", "pandas")})
    sys.path.insert(0, str(INSTALLATION))
    from MNSIM.Area_Model.Model_Area import Model_area
    from MNSIM.Energy_Model.Model_energy import Model_energy
    from MNSIM.Latency_Model.Model_latency import Model_latency
    from MNSIM.Mapping_Model.Tile_connection_graph import TCG
    from MNSIM.Power_Model.Model_inference_power import Model_inference_power

    inputs = {"NetStruct": network, "SimConfig_path": config, "TCG_mapping": TCG(network, config)}
    timing = Model_latency(**inputs)
    timing.calculate_model_latency(mode=1)
    latency_us = float(max(timing.finish_time[-1])) / 1e3

    power = Model_inference_power(**inputs)
    uncorrected = Model_energy(**inputs, model_latency=timing, model_power=power)
    charge_working_converters(power)
    energy_uj = float(Model_energy(**inputs, model_latency=timing, model_power=power).arch_total_energy) / 1e3
    return {
        "edp": energy_uj * latency_us,
        "energy_uj": energy_uj,
        "uncorrected_energy_uj": float(uncorrected.arch_total_energy) / 1e3,
        "latency_us": latency_us,
        "area_mm2": Model_area(**inputs).arch_total_area / 1e6,
    }
