title: Synthetic DRAM traffic and address mappings
stages: []
