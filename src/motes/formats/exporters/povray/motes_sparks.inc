// Motes_Sparks(Take, System): hot streaks in a faint halo, which light what is near them.

#include "motes_sprites.inc"

#ifndef (Motes_Halo)
  #declare Motes_Halo = pigment {
    function { min(pow(max(1 - 9 * x * x - 9 * y * y, 0), 3) + 0.012 * pow(max(1 - sqrt(x * x + y * y), 0), 2), 1) }
  }
#end

#macro Motes_Sparks(Motes_Take, Motes_System)
  Motes_Open(Motes_Take, Motes_System)
  #if (Motes_Count) #if (!Motes_Stretch) #declare Motes_Stretch = 1 / 30; #end #end
  Motes_Marks(Motes_Halo, 1, 3, true)
  Motes_Glow()
#end
