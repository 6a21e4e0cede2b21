// Motes_Fire(Take, System): a glowing medium in the particles' colours, which lights the scene.
// Media do not show inside objects that are not hollow, such as a sky sphere of your own.

#include "motes.inc"

#macro Motes_Fire(Motes_Take, Motes_System)
  Motes_Open(Motes_Take, Motes_System)
  #if (strlen(Motes_Grid_File))
    #local Light = Motes_Grid_Light * Motes_Gain;
    box {
      Motes_Grid_Corner, Motes_Grid_Corner + Motes_Grid_Size
      pigment { rgbt 1 }
      interior {
        media {
          emission Light
          // Taking back light as fast as it is given rolls it off toward white, as film does.
          #if (Motes_Tone_Mapped) absorption Light #end
          density { Motes_Colors() }
          method 3 intervals 1 aa_level 1
          samples min(max(0.6 * vlength(Motes_Grid_Size) / Motes_Grid_Cell / sqrt(3), 12), 100)
        }
        #if (!Motes_Adds)
          media { absorption Motes_Grid_Density density { Motes_Channel(3, 1) } }
        #end
      }
      hollow no_shadow
    }
  #end
  Motes_Glow()
#end
