// Motes_Smoke(Take, System): a medium that scatters the scene's light and shadows itself.
// Raise Motes_Smoke_Samples if it shows bands, or lower it to trace sooner.

#include "motes.inc"

#ifndef (Motes_Smoke_Samples) #declare Motes_Smoke_Samples = 16; #end

// Stirs a density, so that the round puffs in it get ragged edges.
#macro Motes_Stir()
  #local Swirl = Motes_Grid_Puff * 0.6;
  scale 1 / Swirl
  warp { turbulence 0.35 octaves 3 }
  scale Swirl
#end

#macro Motes_Smoke(Motes_Take, Motes_System)
  Motes_Open(Motes_Take, Motes_System)
  #if (strlen(Motes_Grid_File))
    box {
      Motes_Grid_Corner, Motes_Grid_Corner + Motes_Grid_Size
      pigment { rgbt 1 }
      interior {
        media {
          scattering { 1, 0.8 * Motes_Grid_Light extinction 0 }
          emission Motes_Ambient * Motes_Grid_Light
          density { Motes_Colors() }
          method 3 intervals 1 aa_level 1 samples Motes_Smoke_Samples
        }
        media {
          absorption Motes_Grid_Density
          density { Motes_Channel(3, 1) }
          method 3 intervals 1 aa_level 1 samples Motes_Smoke_Samples
        }
      }
      hollow
    }
  #end
#end
