/* Code first, then a second segment that images.py replaces with a workload's input. */
PHDRS { code PT_LOAD; input PT_LOAD; }
SECTIONS {
  . = 0x80000000;
  .text : { *(.text*) *(.rodata* .srodata*) } :code
  .data : { *(.data* .sdata* .bss* .sbss*) } :code
  . = 0x80100000;
  .input : { *(.input) } :input
  /DISCARD/ : { *(.eh_frame*) }
}
